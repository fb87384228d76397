"""Make the synthetic Mandarin clips of `phoneslu demo` with espeak-ng.

The test split shares no voice and no sentence with the train split.
"""

import csv
import random
import shutil
from itertools import product
from pathlib import Path

import av

from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples
from hf_phoneslu.demo import CLIPS

from .recognizer import espeak, texts

# Each intent's ways of asking, and what can be asked for.
SENTENCES = {
    "navigation": (
        "导航到{} 带我去{} 去{}怎么走 帮我导航去{} 到{}的路线",
        "火车站 机场 医院 学校 公司 超市 银行 图书馆 体育馆 公园",
    ),
    "music": (
        "播放{}音乐 我想听{}歌曲 来一首{}歌 放点{}音乐 唱一首{}歌曲",
        "流行 古典 摇滚 轻松的 安静的 好听的 欢快的 英文 儿童 经典",
    ),
    "video": (
        "我想看{}电影 播放{}视频 打开{}电视剧 找一部{}电影 看一下{}视频",
        "动作 喜剧 科幻 爱情 历史 最新的 搞笑 战争 美食 经典",
    ),
    "weather": (
        "{}天气怎么样 {}会下雨吗 查一下{}的天气 {}气温多少度 {}的天气预报",
        "今天 明天 后天 周末 北京 上海 广州 成都 晚上 下午",
    ),
}
VOICES = {
    "train": "m1 m2 m3 m4 f1 f2 f3 Andy Annie adam linda paul".split(),
    "test": "m6 m7 f4 f5 Michael steph".split(),
}
TEST_SENTENCES = 12


def write_opus(path: Path, samples: Samples) -> None:
    with av.open(path, "w", options={"fflags": "bitexact"}) as container:
        stream = container.add_stream("libopus", rate=SAMPLE_RATE, layout="mono", bit_rate=16_000)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = SAMPLE_RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])


def main() -> None:
    rng = random.Random(0)
    shutil.rmtree(CLIPS, ignore_errors=True)
    CLIPS.mkdir()
    rows = {split: [["file_name", "label", "speaker", "text"]] for split in VOICES}
    for label, (frames, fillers) in SENTENCES.items():
        sentences = [frame.format(x) for frame, x in product(frames.split(), fillers.split())]
        for index, text in enumerate(rng.sample(sentences, len(sentences))):
            split = "test" if index < TEST_SENTENCES else "train"
            voice = VOICES[split][index % len(VOICES[split])]
            name = f"{label}-{index:02}.ogg"
            write_opus(CLIPS / name, espeak.say(rng, texts.pinyin(text), texts.MANDARIN, voice)[0])
            rows[split].append([name, label, voice, text])
    for split, table in rows.items():
        with (CLIPS / f"{split}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(table)


if __name__ == "__main__":
    main()
