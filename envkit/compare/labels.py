"""Guess from its label what a printed number is. How it varies between runs has the last word."""

import re
from enum import Enum, auto

from envkit.compare.series import Key, Witness

_WORD = re.compile(r"cuDNN|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_METRIC = re.compile(
    r"\w*loss(es)?|acc|accuracy|top|err|error|reward|return|score|bleu|rouge\w*|ppl|perplexity|auc|auroc|map"
    r"|\w*ssim|psnr|lpips|fid|r?mse|mae|wer|cer|m?iou|dice|precision|recall|norm|nll|kl|elbo|entropy|corr\w*"
    r"|spearman\w*|pearson\w*"
)
_TIME = re.compile(
    r"\w*time|times?|timestamp|elapsed|eta|dt|took|duration|secs?|seconds?|ms|mins|minutes?|hours?|speed"
    r"|throughput|latency|fps|mfu|t?flops|wall|remaining|date|[tsiuw]ps|microstep"
)
_TIME_PHRASE = re.compile(
    r"(?i)(/|per[ _])(s|secs?|seconds?|min|h)(/\w+)?$"  # a rate, such as tok/s or TFLOP/s/GPU
    r"|(done|finished|completed) in$|^data$|耗时|用时|时间"  # common loggers call the time for loading `data`
)
_F_SCORE = re.compile(r"(?i)(?<![a-z\d])f[12](?![a-z\d])")
_MACHINE = re.compile(
    r"mem|memory|rss|v?ram|allocated|reserved|pid|port|version|python|torch|cuda|cudnn|nccl|gb"
)
_SETTING = re.compile(r"steps?|epochs?|it|iters?|iterations?|batch(es)?|lr|rate|seed|size|rank|workers|of")
_MEMORY_UNIT = re.compile(r"[kKMGT]i?B|G")


class Guess(Enum):
    METRIC = auto()
    """It is named as results are, such as loss or accuracy."""
    CLOCK = auto()
    """It is named as a time or a speed, or has such a unit."""
    MACHINE = auto()
    """It describes the machine or the software, such as memory in use or a version."""
    SETTING = auto()
    """It is a counter or a setting, such as the step or the learning rate, and so proves nothing."""
    UNKNOWN = auto()


def guess(key: Key) -> Guess:
    """Return what the series seems to be. The label's last word counts most: `loss time` is a time."""
    if key.witness == Witness.MEASURED:
        return Guess.METRIC
    name, _, position = key.label.partition(" [")[0].partition(" #")
    words = [word.lower() for word in _WORD.findall(_F_SCORE.sub(" score", name))]
    last = words[-1] if words else ""
    if _MEMORY_UNIT.fullmatch(key.unit):
        return Guess.MACHINE
    if _TIME_PHRASE.search(name):
        return Guess.CLOCK
    if _METRIC.fullmatch(last) and not (position and key.unit):
        return Guess.METRIC
    if key.unit or _TIME.fullmatch(last):
        return Guess.CLOCK
    if _SETTING.fullmatch(last):
        return Guess.SETTING
    for pattern, kind in ((_METRIC, Guess.METRIC), (_TIME, Guess.CLOCK), (_MACHINE, Guess.MACHINE)):
        if any(pattern.fullmatch(word) for word in words):
            return kind
    return Guess.SETTING if "lr" in words else Guess.UNKNOWN
