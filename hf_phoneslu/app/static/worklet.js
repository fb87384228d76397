// Hands the microphone's samples to the page, as 16-bit chunks.
registerProcessor("chunks", class extends AudioWorkletProcessor {
  chunk = new Int16Array(2048);
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.chunk[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.filled === this.chunk.length) {
        this.port.postMessage(this.chunk);
        this.filled = 0;
      }
    }
    return true;
  }
});
