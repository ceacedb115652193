"""Exercise the libraries that decode or transform sound, images and video."""

from __future__ import annotations

import struct
import wave
import zlib
from typing import Any

from .tools import exercise, need, new_folder, require

SAMPLES = 1600
SIDE = 32
FRAMES = 3


def wav_file() -> str:
    """Write a short silence as WAV, and return its path."""
    path = str(new_folder() / "sound.wav")
    with wave.open(path, "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(bytes(2 * SAMPLES))
    return path


def png_file() -> str:
    """Write a black square as PNG, and return its path."""
    header, pixels = struct.pack(">IIBBBBB", SIDE, SIDE, 8, 2, 0, 0, 0), bytes(SIDE * (1 + 3 * SIDE))
    content = b"\x89PNG\r\n\x1a\n"
    for chunk in (b"IHDR" + header, b"IDAT" + zlib.compress(pixels), b"IEND"):
        content += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    path = new_folder() / "image.png"
    path.write_bytes(content)
    return str(path)


def video_file() -> str:
    """Write a few frames as uncompressed video, which every FFmpeg reads, and return its path."""
    path, header = new_folder() / "video.y4m", f"YUV4MPEG2 W{SIDE} H{SIDE} F25:1 Ip A1:1 C420jpeg\n"
    path.write_bytes(header.encode() + (b"FRAME\n" + bytes(SIDE * SIDE * 3 // 2)) * FRAMES)
    return str(path)


@exercise("torchaudio", "decoded a WAV file")
def torchaudio_load(torchaudio: Any, _: str) -> None:
    require(torchaudio.load(wav_file())[0].shape == (1, SAMPLES), "the sound has the wrong shape")


@exercise("soundfile", "decoded a WAV file")
def soundfile_read(soundfile: Any, _: str) -> None:
    require(len(soundfile.read(wav_file())[0]) == SAMPLES, "the sound has the wrong length")


@exercise("librosa", "decoded a WAV file and made a spectrogram")
def spectrogram(librosa: Any, _: str) -> None:
    sound, rate = librosa.load(wav_file(), sr=None)
    bands = librosa.feature.melspectrogram(y=sound, sr=rate, n_fft=512, n_mels=8)
    require(len(bands) == 8, "the spectrogram has the wrong shape")


@exercise("torchvision", "decoded a PNG file")
def torchvision_read(torchvision: Any, _: str) -> None:
    require(torchvision.io.read_image(png_file()).shape == (3, SIDE, SIDE), "the image has the wrong shape")


@exercise("PIL", "converted a PNG file to JPEG")
def pillow_convert(_: Any, __: str) -> None:
    images, path = need("PIL.Image"), new_folder() / "image.jpg"
    images.open(png_file()).save(path)
    require(images.open(path).convert("L").size == (SIDE, SIDE), "the image has the wrong size")


@exercise("cv2", "decoded and resized a PNG file")
def opencv_resize(cv2: Any, _: str) -> None:
    require(cv2.resize(cv2.imread(png_file()), (4, 4)).shape == (4, 4, 3), "the image has the wrong shape")


@exercise("albumentations", "augmented an image")
def augment(albumentations: Any, _: str) -> None:
    steps = albumentations.Compose([albumentations.Resize(4, 4), albumentations.Normalize()])
    image = steps(image=need("numpy").zeros((SIDE, SIDE, 3), "uint8"))["image"]
    require(image.shape == (4, 4, 3), "the image has the wrong shape")


@exercise("torchcodec", "decoded a video")
def torchcodec_decode(_: Any, __: str) -> None:
    frame = need("torchcodec.decoders").VideoDecoder(video_file())[0]
    require(frame.shape == (3, SIDE, SIDE), "the frame has the wrong shape")


@exercise("av", "decoded a video")
def av_decode(av: Any, _: str) -> None:
    with av.open(video_file()) as video:
        require(len(list(video.decode(video=0))) == FRAMES, "the video has the wrong length")
