import shutil
import struct
import threading
import zlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from envkit.bench.labelled_text import read_labelled_text
from envkit.bench.sources import find_data

ONE_PASS = ("--epochs", 1, "--num-experiments", 1, "--json")
REVIEWS = 'text,label\nA fine film,good\n"Long, and ""dull""",bad\nCafé scenes; lovely,good\n'
SPAWN_WORKERS = "import multiprocessing; multiprocessing.set_start_method('spawn')"
PETS_FROM = "import torchvision; torchvision.datasets.OxfordIIITPet._RESOURCES = {}"
TINY_BERT_AND_TABLE = """
import datasets, pathlib, transformers
pathlib.Path("tiny").mkdir()
pathlib.Path("tiny/vocab.txt").write_text("\\n".join("[PAD] [UNK] [CLS] [SEP] [MASK] good bad film".split()))
config = transformers.BertConfig(
    vocab_size=8, hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8, num_labels=7
)
transformers.BertForSequenceClassification(config).half().save_pretrained("tiny")
rows = {"sentence": ["good film", "bad film", "film", "good", "bad"], "label": [10, 20, 30, 10, 20]}
datasets.Dataset.from_dict(rows).to_parquet("table/train.parquet")
"""
IMAGE_TABLE = """
import datasets, PIL.Image
images = [PIL.Image.new(mode, (20, 30)) for mode in ("RGB", "L", "RGBA")]
table = datasets.Dataset.from_dict({"img": images, "fine_label": [0, 1, 1]})
table = table.cast_column("fine_label", datasets.ClassLabel(names=["cat", "dog"]))
datasets.DatasetDict(test=table.select([0, 1]), train=table).save_to_disk("table")
"""


@pytest.fixture
def served(envkit):
    """The address of the project's folder."""
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=envkit.folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def grey_png(shade):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header, pixels = struct.pack(">IIBBBBB", 3, 2, 8, 0, 0, 0, 0), zlib.compress(bytes([0, *[shade] * 3]) * 2)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + pixels) + chunk(b"IEND")


def described(run):
    return [run["settings"][key] for key in ("dataset", "examples", "classes")] + [run["repeats"][0]["steps"]]


def test_an_image_folder_loads_in_spawned_workers_as_on_macos(bench, envkit, python_after):
    for number in range(9):
        envkit.write(grey_png(number * 20), f"my photos/train/class {number % 3}/{number}.PNG")
    for litter in ("class 0/._0.PNG", "class 0/Thumbs.db", ".ipynb_checkpoints/1.png", "__MACOSX/2.png"):
        envkit.write("no image", f"my photos/train/{litter}")
    words = ("--dataset", "my photos", "--num-workers", 1, *ONE_PASS)

    assert described(bench("vision", *words, python=python_after(SPAWN_WORKERS, fresh=True)).json) == [
        "my photos",
        9,
        3,
        3,
    ]


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["Test/cats", "Train/cats", "Train/dogs"], ["cats", "dogs"]),
        (["samples", "training_set/cats", "training_set/dogs"], ["cats", "dogs"]),
        (["bus", "train", "train/.ipynb_checkpoints"], ["bus", "train"]),
    ],
)
def test_a_split_is_told_from_a_class(envkit, folders, expected):
    for folder in folders:
        envkit.write(grey_png(0), f"{folder}/1.png")

    assert [label for _, label in find_data("vision", str(envkit.folder)).rows] == expected


def test_splits_without_class_folders_are_not_taken_for_classes(bench, envkit):
    for split in ("train", "test"):
        envkit.write(grey_png(0), f"photos/{split}/cat.1.png")

    assert "no class folders" in bench("vision", "--dataset", "photos", code=2).err


def test_a_broken_image_is_named(bench, envkit):
    envkit.write(grey_png(0), "photos/cats/1.png")
    broken = envkit.write("no image", "photos/dogs/2.png")
    shown = bench("vision", "--dataset", "photos", "--num-workers", 1, code=2)

    assert f"an image cannot be read\n  {broken}: " in shown.err
    assert "Traceback" not in shown.err


def test_pets_is_downloaded_once_and_then_works_offline(bench, envkit, python_after, served, tmp_path):
    names = [f"{breed}_{number}" for breed in ("Abyssinian", "beagle") for number in (1, 2, 3)]
    listing = "".join(f"{name} {1 + at // 3} 1 1\n" for at, name in enumerate(names))
    envkit.write(listing, "annotations/trainval.txt")
    for name in names:
        envkit.write(grey_png(len(name)), f"images/{name}.jpg")
    archives = [
        Path(shutil.make_archive(envkit.folder / part, "gztar", envkit.folder, part))
        for part in ("images", "annotations")
    ]
    python = python_after(PETS_FROM.format([(f"{served}/{archive.name}", None) for archive in archives]))
    cache = {"ENVKIT_CACHE_DIR": str(tmp_path / "cache")}
    first = bench("vision", "--dataset", "pets", *ONE_PASS, python=python, env=cache)
    again = bench("vision", "--dataset", "pets", "--offline", *ONE_PASS, env=cache)

    assert described(first.json) == described(again.json) == ["pets", 6, 2, 2]
    assert "will be downloaded" in first.err


def test_images_load_through_the_datasets_library(bench, in_environment):
    in_environment(IMAGE_TABLE)

    assert described(bench("vision", "--dataset", "table", *ONE_PASS).json) == ["table", 3, 2, 1]


def test_a_model_folder_trains_on_text_from_the_datasets_library(bench, in_environment):
    in_environment(TINY_BERT_AND_TABLE)
    run = bench("bert", "--model-name", "./tiny", "--dataset", "table", "--offline", *ONE_PASS).json

    assert described(run) == ["table", 5, 3, 3]
    assert run["settings"]["model"] == "tiny"


def test_a_pretrained_model_learns_a_csv_as_a_spreadsheet_saves_it(envkit, torch_python):
    rows = "".join(
        f"{text};{label}\r\n" for text, label in [("Wonderful, moving", "Good"), ("Awful", "bad")] * 2
    )
    envkit.write(f"\ufeffText;Label\r\n{rows};\r\n", "reviews.csv")
    run = envkit(
        *("bench", "bert", "--python", torch_python, "--device", "cpu", "--dataset", "reviews.csv"),
        *("--model-name", "distilbert/distilbert-base-uncased", "--batch-size", 4, "--seq-length", 8),
        *("--epochs", 2, "--num-experiments", 2, "--json"),
        env={"OMP_NUM_THREADS": "1"},
    ).json

    assert described(run) == ["reviews.csv", 4, 2, 2]
    assert run["repeats"][-1]["loss"] < 0.8 * run["warmup"]["loss"]


@pytest.mark.parametrize(
    "text",
    [
        REVIEWS,
        "\ufeff" + REVIEWS.replace("\n", "\r\n"),
        REVIEWS.replace("\n", "\r"),
        "My reviews\n\n" + REVIEWS.replace("good\n", "Good \n\n,\n"),
        REVIEWS.replace("text,label", " TEXT , Label").replace("\n", ",,\n"),
        'id;label;sentence\n1;good;A fine film\n2;bad;"Long, and ""dull"""\n3;good;"Café scenes; lovely"',
        'text\tlabel\nA fine film\tgood\nLong, and "dull"\tbad\nCafé scenes; lovely\tgood\n',
    ],
)
def test_every_spelling_of_a_csv_gives_the_same_rows(envkit, text):
    assert read_labelled_text(envkit.write(text, "reviews.csv")) == [
        ("A fine film", "good"),
        ('Long, and "dull"', "bad"),
        ("Café scenes; lovely", "good"),
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (REVIEWS.encode("cp1252"), "not UTF-8"),
        ("", "It is empty"),
        ("A fine film,good\n", "no header"),
        ("text,label\n", "no rows"),
        ("text,label\nFine,good\n", "only the class 'good'"),
        (REVIEWS + "Long, dull,bad\n", "line 5: 3 columns"),
        ("text,label,\nLong, dull,bad\n", "line 2: 3 columns"),
        (REVIEWS + "Unrated\n", "line 5: the label is empty"),
        (REVIEWS + '"Unclosed,bad\nFine,good\n', "line 5: a double quote"),
    ],
)
def test_a_bad_csv_names_its_cause(bench, envkit, content, expected):
    envkit.write(content, "reviews.csv")

    assert expected in bench("bert", "--dataset", "reviews.csv", code=2).err
