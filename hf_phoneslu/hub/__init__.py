"""Publishing saved folders on the Hugging Face Hub."""
