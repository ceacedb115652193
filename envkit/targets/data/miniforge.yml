# Miniforge releases, newest first. Floors are from conda-forge/miniforge's README. The hashes are those
# that public projects pin (pyenv's python-build definitions, Homebrew's cask); a release without them is
# checked against the .sha256 file published beside its installer.
# The set-up scripts read this file before there is a Python, so keep to one key on each line.
- version: 26.7.2-0
  glibc: "2.17"
  macos: "11.0"
  sha256:
    linux-64: 281b0ac7d550802efc81af633225a5e6116d29ae72f3ab4eae7168c3931a4c05
    linux-aarch64: 89b786c8d2c8b0fda7553914c1314ae4ddaa094503802f279377b19ac4463cb2
    osx-arm64: d70bfa2e97afcda96927c9b9ca0e2316cb7750e4ce651c94388267cbe9588711
    osx-64: b00e7798658f92721a3ae2f6b9832695ffc6baf07758894d726268055359f6c5
    win-64: 71cf9519087be74fa53021219ff292beb2fc05fa49e0bb6eb0e0b6b14fccbaab
- version: 26.3.2-3
  glibc: "2.17"
  macos: "11.0"
  sha256:
    linux-64: 848194851a98903134187fbb4ab50efe87b003e0c0f808f97644b7524a62bf2c
    linux-aarch64: 2c113a69297e612b01ca0f320c22a3107a11f2ab9b573d79ac868a175945ce29
    osx-arm64: 59168f1e24d0a4ad9932021170809fca836cd240e183eeeb331d5bcfc0098168
    osx-64: 39273e4c89a0a1af4538010615d44ae8f44e1af41007e02def593d20f316b003
    win-64: 14a8635465b5190537ddad6286746ffebbc55a1ed2a7bb14a506595fe3191e1e
- version: 26.1.1-3
  glibc: "2.17"
  macos: "10.13"
  sha256: {}
- version: 24.3.0-0
  glibc: "2.12"
  macos: "10.9"
  sha256: {}
