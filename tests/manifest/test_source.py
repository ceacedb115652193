import pytest

from envkit.manifest.source import FileSource, GitSource, LocalSource, parse_source


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("git+https://host/a/b.git", GitSource("https://host/a/b.git")),
        ("git+ssh://git@host/a/b", GitSource("ssh://git@host/a/b")),
        ("git+https://me:${PW}@host/b@fix/x", GitSource("https://me:${PW}@host/b", "fix/x")),
        ("git+file:///work@2/b@v1#subdirectory=a%20b/c", GitSource("file:///work@2/b", "v1", "a b/c")),
        ("git+${REPOSITORY}@main", GitSource("${REPOSITORY}", "main")),
        ("https://host/a@1.zip#sha256=ab&subdirectory=c", FileSource("https://host/a@1.zip", "c", "ab")),
        ("path:../a#b", LocalSource("../a#b")),
    ],
)
def test_a_source_is_parsed_and_written_back(text, source):
    assert parse_source(text) == source
    assert str(source) == text
