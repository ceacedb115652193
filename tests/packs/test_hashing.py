import hashlib
import io
import random

from envkit.hashing import CHUNK, HashingWriter


def test_small_and_large_chunks_are_written_and_hashed_in_order():
    chunks = [random.Random(size).randbytes(size) for size in (512, CHUNK, 3, CHUNK - 1, 0, 7)]
    file = io.BytesIO()
    hashing = HashingWriter(file.write)
    for chunk in chunks:
        hashing.write(chunk)
    whole = b"".join(chunks)
    assert file.getvalue() == whole
    assert (hashing.sha256, hashing.tell()) == (hashlib.sha256(whole).hexdigest(), len(whole))
