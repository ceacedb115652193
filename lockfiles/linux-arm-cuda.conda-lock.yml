# Written by envkit. Do not edit. Install with: envkit create --target linux-arm-cuda
version: 1
metadata:
  content_hash:
    linux-aarch64: 29bfc14e0d8e4bb4ceeade0ba4a1c0daa8301f306a851595d1ee64d71ee2f177
  channels:
  - url: conda-forge
    used_env_vars: []
  platforms:
  - linux-aarch64
  sources:
  - ../environment.yml
  custom_metadata:
    created_by: envkit
    envkit_format: '1'
    envkit_digest: 29bfc14e0d8e4bb4ceeade0ba4a1c0daa8301f306a851595d1ee64d71ee2f177
    envkit_target: '{"accelerator": "cuda", "base": "linux-arm-cuda", "channel": "stable", "glibc": "2.28", "name": "linux-arm-cuda", "platform": "linux-aarch64"}'
    envkit_asked: '{"channels": ["conda-forge"], "conda": ["python 3.12.*"], "pip": ["accelerate", "datasets", "torch", "torchvision", "tqdm", "transformers", "wandb"], "settings": ["portable"]}'
    envkit_torch: '{"held_back": null, "index": null, "reason": "PyPI''s wheel for linux-aarch64 suits the target", "source": "pypi", "variant": "cu132", "version": "2.16.0"}'
    envkit_needs: '{"driver": "580", "glibc": "2.28", "gpus": ["sm_80", "sm_90", "sm_100", "sm_110", "sm_120"]}'
    envkit_miniforge: '{"sha256": "89b786c8d2c8b0fda7553914c1314ae4ddaa094503802f279377b19ac4463cb2", "url": "https://github.com/conda-forge/miniforge/releases/download/26.7.2-0/Miniforge3-26.7.2-0-Linux-aarch64.sh", "version": "26.7.2-0"}'
    envkit_variables: '{"PYTHONNOUSERSITE": "1"}'
package:
- name: _openmp_mutex
  version: '4.5'
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgomp: '>=7.5.0'
  url: envkit-conda://conda-forge/linux-aarch64/_openmp_mutex-4.5-20_gnu.conda
  hash:
    md5: 468fd3bb9e1f671d36c2cbc677e56f1d
    sha256: a2527b1d81792a0ccd2c05850960df119c2b6d8f5fdec97f2db7d25dc23b1068
  category: main
  optional: false
- name: bzip2
  version: 1.0.8
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-aarch64/bzip2-1.0.8-h4777abc_10.conda
  hash:
    md5: fd544ef1c672d645bf78e5819cbb8f91
    sha256: 24eacc8a20fd7c4616566178562bef7f9344eb4a8700cfc3180fa75a6ff9d39f
  category: main
  optional: false
- name: ca-certificates
  version: 2026.10.18
  manager: conda
  platform: linux-aarch64
  dependencies: {}
  url: envkit-conda://conda-forge/noarch/ca-certificates-2026.10.18-hbd8a1cb_0.conda
  hash:
    md5: f9f6a9cf041f31438b034dac016e6429
    sha256: d65aa0c8990f34e1e86e6b505c8a149fea6cfbfcccef087a77c0bcb0b4fbe159
  category: main
  optional: false
- name: icu
  version: '78.3'
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgcc: '>=14'
    libstdcxx: '>=14'
  url: envkit-conda://conda-forge/linux-aarch64/icu-78.3-py311h3512406_2.conda
  hash:
    md5: b35bbb1b957440ed742f35fb96eb7f1c
    sha256: 54d921defd947adb58a90e10203d3bfe6c1f209f5f1a1ad2c6a9f7617f2fb59e
  category: main
  optional: false
- name: ld_impl_linux-aarch64
  version: 2.46.1
  manager: conda
  platform: linux-aarch64
  dependencies:
    zstd: '>=1.5.7,<1.6.0a0'
  url: envkit-conda://conda-forge/linux-aarch64/ld_impl_linux-aarch64-2.46.1-default_h1979696_103.conda
  hash:
    md5: ca781d8b499c39ddfe10e55a0347d6d9
    sha256: 516808982ad26ebdc4a9d8f71ee86ea55d0bc95382b7bca80620e0ac220971f3
  category: main
  optional: false
- name: libexpat
  version: 2.8.5
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-aarch64/libexpat-2.8.5-h4154aff_0.conda
  hash:
    md5: e5a973222327d9183c25eddfc3a80828
    sha256: d155b9ee74abac0865095a66ebb008be967937a6deea6e7666ba01ead4a155fc
  category: main
  optional: false
- name: libffi
  version: 3.5.2
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-aarch64/libffi-3.5.2-h376a255_0.conda
  hash:
    md5: 2f364feefb6a7c00423e80dcb12db62a
    sha256: 3df4c539449aabc3443bbe8c492c01d401eea894603087fca2917aa4e1c2dea9
  category: main
  optional: false
- name: libgcc
  version: 16.2.0
  manager: conda
  platform: linux-aarch64
  dependencies:
    _openmp_mutex: '>=4.5'
  url: envkit-conda://conda-forge/linux-aarch64/libgcc-16.2.0-h205dda4_7.conda
  hash:
    md5: 489d5c9dc62265b3f6a57f9a106f1caf
    sha256: eae7a3449d5a3b5351c5427137c076cc3fc826645c7bfc42dc10772b783826f1
  category: main
  optional: false
- name: libgcc-ng
  version: 16.2.0
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgcc: 16.2.0 h205dda4_7
  url: envkit-conda://conda-forge/linux-aarch64/libgcc-ng-16.2.0-he9431aa_7.conda
  hash:
    md5: 2fb8fda15618277477f6dfd0e3c0d4a9
    sha256: d7502682cfce6f51aabd40bba63cd6b46db3d3e4b67abdb00f54ae72332523db
  category: main
  optional: false
- name: libgomp
  version: 16.2.0
  manager: conda
  platform: linux-aarch64
  dependencies: {}
  url: envkit-conda://conda-forge/linux-aarch64/libgomp-16.2.0-h8acb6b2_7.conda
  hash:
    md5: 259ded79ac497cfbcf5434540e8b81b6
    sha256: 4406fd67c5beeb99b9372f9bf07aa3e40ca141e337eceebac3ff64aa72799494
  category: main
  optional: false
- name: liblzma
  version: 5.8.3
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-aarch64/liblzma-5.8.3-he30d5cf_1.conda
  hash:
    md5: e0e6411a60d00186eec7c73f4118ab67
    sha256: f760669fd1cea27f689f411c0d5488e26ce50e382c9b63e4ad348f959850124a
  category: main
  optional: false
- name: libnsl
  version: 2.0.1
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgcc: '>=13'
  url: envkit-conda://conda-forge/linux-aarch64/libnsl-2.0.1-h86ecc28_1.conda
  hash:
    md5: d5d58b2dc3e57073fe22303f5fed4db7
    sha256: c0dc4d84198e3eef1f37321299e48e2754ca83fd12e6284754e3cb231357c3a5
  category: main
  optional: false
- name: libsqlite
  version: 3.53.4
  manager: conda
  platform: linux-aarch64
  dependencies:
    icu: '>=78.3,<79.0a0'
    libgcc: '>=15'
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-aarch64/libsqlite-3.53.4-h399dd60_1.conda
  hash:
    md5: 27e16aa1f45c787aa181549be6f209f4
    sha256: fae75e68e9dbc3c90dcf93d4bae6315f1330c95aaf1404a721e8468266c23475
  category: main
  optional: false
- name: libstdcxx
  version: 16.2.0
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgcc: 16.2.0 h205dda4_7
  url: envkit-conda://conda-forge/linux-aarch64/libstdcxx-16.2.0-hef695bb_7.conda
  hash:
    md5: 6c823668e78160957d1b061ceec15c2c
    sha256: b241a3acfa9cdb1359112864a1241225533c92642de3000d52ae65ef5d3a9786
  category: main
  optional: false
- name: libuuid
  version: 2.42.4
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-aarch64/libuuid-2.42.4-hd6fdeab_0.conda
  hash:
    md5: 9d63e86dc027166aaaeb0c99a0a90fd7
    sha256: 4d94770cc7c47eb4a0d7b92f16d7a450506d1a82406d63c987d6208ab2fb8a16
  category: main
  optional: false
- name: libxcrypt
  version: 4.4.36
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgcc-ng: '>=12'
  url: envkit-conda://conda-forge/linux-aarch64/libxcrypt-4.4.36-h31becfc_1.conda
  hash:
    md5: b4df5d7d4b63579d081fd3a4cf99740e
    sha256: 6b46c397644091b8a26a3048636d10b989b1bf266d4be5e9474bf763f828f41f
  category: main
  optional: false
- name: libzlib
  version: 1.3.2
  manager: conda
  platform: linux-aarch64
  dependencies: {}
  url: envkit-conda://conda-forge/linux-aarch64/libzlib-1.3.2-hdc9db2a_3.conda
  hash:
    md5: bd534c2fbe56d8c2ea3b2d8f5e12bca8
    sha256: 76efa6cc9d7e6f5ee3bbca0939f64054af2bdfb3c3632531f8e633cf6c2ea41e
  category: main
  optional: false
- name: ncurses
  version: '6.6'
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-aarch64/ncurses-6.6-h2b6f883_1.conda
  hash:
    md5: c3b4349171ca987ff33a1de61f7b3f96
    sha256: d69a04914139627f0a6bfd19412d6c7f1e37edc896af84a6011e07e8bc1e69fa
  category: main
  optional: false
- name: openssl
  version: 3.6.5
  manager: conda
  platform: linux-aarch64
  dependencies:
    ca-certificates: ''
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-aarch64/openssl-3.6.5-he6ad1d5_0.conda
  hash:
    md5: 92aec5ec417d2ce9ae109e6c5ad377ff
    sha256: 238136f1df197ecd89bafd728a34d0642176f3170423d13d8276746d675a9485
  category: main
  optional: false
- name: packaging
  version: '26.3'
  manager: conda
  platform: linux-aarch64
  dependencies:
    python: '>=3.9'
  url: envkit-conda://conda-forge/noarch/packaging-26.3-pyhc364b38_0.conda
  hash:
    md5: 936687ed80f295a1f5dbcf8bd34c252c
    sha256: c432626b16768b8dab228bfb706f7060c2d462a21c516d240f68f2f902b5a044
  category: main
  optional: false
- name: pip
  version: 26.2.1
  manager: conda
  platform: linux-aarch64
  dependencies:
    python: '>=3.10,<3.13.0a0'
    setuptools: ''
    wheel: ''
  url: envkit-conda://conda-forge/noarch/pip-26.2.1-pyh8b19718_0.conda
  hash:
    md5: 77b6cf3b0689d9fc68561df0db9b856d
    sha256: c205bae42eb11b364fe3663a817cbcbc20a8ef544c6b2ff6f391013487117259
  category: main
  optional: false
- name: python
  version: 3.12.13
  manager: conda
  platform: linux-aarch64
  dependencies:
    bzip2: '>=1.0.8,<2.0a0'
    ld_impl_linux-aarch64: '>=2.36.1'
    libexpat: '>=2.7.4,<3.0a0'
    libffi: '>=3.5.2,<3.6.0a0'
    libgcc: '>=14'
    liblzma: '>=5.8.2,<6.0a0'
    libnsl: '>=2.0.1,<2.1.0a0'
    libsqlite: '>=3.51.2,<4.0a0'
    libuuid: '>=2.41.3,<3.0a0'
    libxcrypt: '>=4.4.36'
    libzlib: '>=1.3.1,<2.0a0'
    ncurses: '>=6.5,<7.0a0'
    openssl: '>=3.5.5,<4.0a0'
    readline: '>=8.3,<9.0a0'
    tk: '>=8.6.13,<8.7.0a0'
    tzdata: ''
  url: envkit-conda://conda-forge/linux-aarch64/python-3.12.13-h91f4b29_0_cpython.conda
  hash:
    md5: 8aed8fdbbc03a5c9f455d20ce75a9dce
    sha256: 61933478813f5fd96c89a00dd964201b0266d71d2e3bc4dd5679354056e46948
  category: main
  optional: false
- name: readline
  version: '8.3'
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgcc: '>=15'
    ncurses: '>=6.6,<7.0a0'
  url: envkit-conda://conda-forge/linux-aarch64/readline-8.3-ha7194a6_1.conda
  hash:
    md5: 5b399a7afa10098f2a6b02263181426e
    sha256: 80167dcf73a96b6d0c1bb2298d7b8b9bc21b27cc5bf56979f9c548b49a4d1722
  category: main
  optional: false
- name: setuptools
  version: 84.0.0
  manager: conda
  platform: linux-aarch64
  dependencies:
    python: '>=3.10'
  url: envkit-conda://conda-forge/noarch/setuptools-84.0.0-pyh332efcf_0.conda
  hash:
    md5: 62ac906f1cd582c6c264c95625cb9d6f
    sha256: 9e200ee5f9ff19a4d94e4b51c4856d53dec849f91032f345cf0c6bc3d51a7183
  category: main
  optional: false
- name: tk
  version: 8.6.13
  manager: conda
  platform: linux-aarch64
  dependencies:
    libgcc: '>=15'
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-aarch64/tk-8.6.13-noxft_hf03c496_4.conda
  hash:
    md5: ebaded4b4b74c2cc43a754ded4eed76f
    sha256: a1aa0d0f0b3d539644ff992e6dd0facf950c79df58fc37590ce5be84ff5e3f22
  category: main
  optional: false
- name: tzdata
  version: 2026c
  manager: conda
  platform: linux-aarch64
  dependencies: {}
  url: envkit-conda://conda-forge/noarch/tzdata-2026c-h151e31d_0.conda
  hash:
    md5: fcb489df604d100968b737f2cb6076c6
    sha256: b928c30ddcb0e3f544c6eade8352737e6e610e263276b90232db6a578ef899d8
  category: main
  optional: false
- name: wheel
  version: 0.48.0
  manager: conda
  platform: linux-aarch64
  dependencies:
    packaging: '>=24.0'
    python: '>=3.10'
  url: envkit-conda://conda-forge/noarch/wheel-0.48.0-pyhd8ed1ab_0.conda
  hash:
    md5: 9a2124517bfd5d792e0f7b86eefdfeb8
    sha256: ba64b29b6d418024cb565081a1799262cb2780d2534ff4c14f76aa858c4286cd
  category: main
  optional: false
- name: zstd
  version: 1.5.7
  manager: conda
  platform: linux-aarch64
  dependencies:
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-aarch64/zstd-1.5.7-h9d15635_7.conda
  hash:
    md5: d942e34ac3920ba83f8b2d0169570187
    sha256: 427fd14bcb3b8659796fecc682716617409350fb5a98e5b7b47558a10d1a2fc7
  category: main
  optional: false
- name: accelerate
  version: 1.16.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://accelerate/accelerate-1.16.0-py3-none-any.whl
  hash:
    sha256: 180885b6d7b05a19dc2dd6f722c5ce930f615e81e9e5f79d3ca910ddb9e6859e
  category: main
  optional: false
- name: annotated-doc
  version: 0.0.7
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://annotated-doc/annotated_doc-0.0.7-py3-none-any.whl
  hash:
    sha256: 6bc31bbbec6dfaaedc1676dbc11dbda96fe22a2b5c400e9ebad113fec44a9dc6
  category: main
  optional: false
- name: annotated-types
  version: 0.8.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://annotated-types/annotated_types-0.8.0-py3-none-any.whl
  hash:
    sha256: f072f4d804ea359e4eaf198b1af7a8b0943881a87f31bb764f8bf219bb9419e0
  category: main
  optional: false
- name: anyio
  version: 4.16.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://anyio/anyio-4.16.0-py3-none-any.whl
  hash:
    sha256: c66ae634e0b8228396b801741beb3294326d4b6102f7bba4041c0dfb58c29026
  category: main
  optional: false
- name: certifi
  version: 2026.10.19.post1
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://certifi/certifi-2026.10.19.post1-py3-none-any.whl
  hash:
    sha256: 1324c476b4811eff41a8bc2122cd0bbd4d9c7234c725446d99ab1612b3a7fdd2
  category: main
  optional: false
- name: charset-normalizer
  version: 3.5.3
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://charset-normalizer/charset_normalizer-3.5.3-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl
  hash:
    sha256: 70f65dd0c2ed79ea2d9776096e9c7d25e398c2c03eb31877753598d201d91784
  category: main
  optional: false
- name: click
  version: 8.5.1
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://click/click-8.5.1-py3-none-any.whl
  hash:
    sha256: 8bb5376d2006950386f8c6427613334a2acadc5f559cb80e638d00b4df957e37
  category: main
  optional: false
- name: cuda-bindings
  version: 13.5.1
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://cuda-bindings/cuda_bindings-13.5.1-cp312-cp312-manylinux_2_24_aarch64.manylinux_2_28_aarch64.whl
  hash:
    sha256: 956b02834f51bbc18149f1b064ec494027bd30af164cbedcb2f836958ef36ddc
  category: main
  optional: false
- name: cuda-pathfinder
  version: 1.10.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://cuda-pathfinder/cuda_pathfinder-1.10.2-py3-none-any.whl
  hash:
    sha256: 8852df4715c81592b3eda8aa51dc5c1303116507eda5f4e0250305628ae8c8af
  category: main
  optional: false
- name: cuda-toolkit
  version: 13.2.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://cuda-toolkit/cuda_toolkit-13.2.2-py2.py3-none-any.whl
  hash:
    sha256: d12edc1aad1356236a2ee10c0d794b1aff5d3e79bfeca54867c3bb8e5afd87b0
  category: main
  optional: false
- name: cwevals
  version: 0.0.1b3
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://cwevals/cwevals-0.0.1b3-py3-none-any.whl
  hash:
    sha256: 3ff43ebab38a553877da8951305924a39a6f30809aae7f567de9ed1104d7ef15
  category: main
  optional: false
- name: datasets
  version: 5.2.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://datasets/datasets-5.2.0-py3-none-any.whl
  hash:
    sha256: 4be9e2882caaf5db13eadc39e93f3da2a995187b99acebac1595bf6c58dfa927
  category: main
  optional: false
- name: dill
  version: 0.4.1
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://dill/dill-0.4.1-py3-none-any.whl
  hash:
    sha256: 1e1ce33e978ae97fcfcff5638477032b801c46c7c65cf717f95fbc2248f79a9d
  category: main
  optional: false
- name: distro
  version: 1.9.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://distro/distro-1.9.0-py3-none-any.whl
  hash:
    sha256: 7bffd925d65168f85027d8da9af6bddab658135b840670a223589bc0c8ef02b2
  category: main
  optional: false
- name: filelock
  version: 4.7.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://filelock/filelock-4.7.0-py3-none-any.whl
  hash:
    sha256: 4683ff145006a0a568ae9ebcacedab5b7c36974ff1852beb8d24eb543b68769b
  category: main
  optional: false
- name: fsspec
  version: 2026.9.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://fsspec/fsspec-2026.9.0-py3-none-any.whl
  hash:
    sha256: 8dd6e646e99ea382bd85f97a45e6b526a442d79423a7dc673f1e2756d05fcb5f
  category: main
  optional: false
- name: h11
  version: 0.16.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://h11/h11-0.16.0-py3-none-any.whl
  hash:
    sha256: 63cf8bbe7522de3bf65932fda1d9c2772064ffb3dae62d55932da54b31cb6c86
  category: main
  optional: false
- name: hf-xet
  version: 1.8.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://hf-xet/hf_xet-1.8.2-cp38-abi3-manylinux_2_28_aarch64.whl
  hash:
    sha256: c2fa65c06d2f9c39083c2eb13b128d9c40f8ae4a40eb526eb7ae36dc18f8400e
  category: main
  optional: false
- name: httpcore
  version: 1.0.9
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://httpcore/httpcore-1.0.9-py3-none-any.whl
  hash:
    sha256: 2d400746a40668fc9dec9810239072b40b4484b640a8c38fd654a024c7a1bf55
  category: main
  optional: false
- name: httpcore2
  version: 2.18.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://httpcore2/httpcore2-2.18.2-py3-none-any.whl
  hash:
    sha256: cd1679a427a9ae15145b8c5489d38f1a2e3eaf800c6172ad5047c4eb0fececf9
  category: main
  optional: false
- name: httpx
  version: 0.29.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://httpx/httpx-0.29.0-py3-none-any.whl
  hash:
    sha256: 6734dcf742ced6e8018e45d3f9f7728975b6b3e1085a24f3e2c056069d858bd1
  category: main
  optional: false
- name: httpx2
  version: 2.18.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://httpx2/httpx2-2.18.2-py3-none-any.whl
  hash:
    sha256: fd5a5442460e9ee9ca8c20cb8a804353a6405b53ede0deb63eecc530e357acc9
  category: main
  optional: false
- name: huggingface-hub
  version: 2.8.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://huggingface-hub/huggingface_hub-2.8.0-py3-none-any.whl
  hash:
    sha256: e70940e7dda7b2c49d5bfe521d380501322ba9b96c33745318ffd902793c5ad6
  category: main
  optional: false
- name: idna
  version: '3.22'
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://idna/idna-3.22-py3-none-any.whl
  hash:
    sha256: 31a31af1332d71003834bba75d6ace36b5c68932a27e803d745d3fb0e78988e4
  category: main
  optional: false
- name: jinja2
  version: 3.1.6
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://jinja2/jinja2-3.1.6-py3-none-any.whl
  hash:
    sha256: 85ece4451f492d0c13c5dd7c13a64681a86afae63a5f347908daf103ce6d2f67
  category: main
  optional: false
- name: kernels
  version: 0.19.3
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://kernels/kernels-0.19.3-cp310-abi3-manylinux2014_aarch64.manylinux_2_17_aarch64.whl
  hash:
    sha256: 72a9a2356860d5b18aebbce2a883361b3298655451b628043dbc1206a4e0fc17
  category: main
  optional: false
- name: markdown-it-py
  version: 4.4.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://markdown-it-py/markdown_it_py-4.4.0-py3-none-any.whl
  hash:
    sha256: 54aabf22be5c222fb6267aa11bed4c616658c7cee1ba0dc9bd87a1e3258395ad
  category: main
  optional: false
- name: markupsafe
  version: 3.0.4
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://markupsafe/markupsafe-3.0.4-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl
  hash:
    sha256: 6a45c3d514f2436064db00d7fc8778d888f0236ebfed649b53d13a59e69ad51b
  category: main
  optional: false
- name: mdurl
  version: 0.1.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://mdurl/mdurl-0.1.2-py3-none-any.whl
  hash:
    sha256: 84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8
  category: main
  optional: false
- name: mpmath
  version: 1.3.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://mpmath/mpmath-1.3.0-py3-none-any.whl
  hash:
    sha256: a0b2b9fe80bbcd81a6647ff13108738cfb482d481d826cc0e02f5b35e5c88d2c
  category: main
  optional: false
- name: multiprocess
  version: 0.70.19
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://multiprocess/multiprocess-0.70.19-py312-none-any.whl
  hash:
    sha256: 3a56c0e85dd5025161bac5ce138dcac1e49174c7d8e74596537e729fd5c53c28
  category: main
  optional: false
- name: networkx
  version: '3.7'
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://networkx/networkx-3.7-py3-none-any.whl
  hash:
    sha256: e3fd2c13a7814cee3746340d8d7f8598a67f16a58bf47fb7f8793fab6efca1b0
  category: main
  optional: false
- name: numpy
  version: 2.5.5
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://numpy/numpy-2.5.5-cp312-cp312-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl
  hash:
    sha256: a0750f2156d53446caca85663d0b65d67214e1664b9050454a731ea1418d176a
  category: main
  optional: false
- name: nvidia-cublas
  version: 13.4.3.11
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-cublas/nvidia_cublas-13.4.3.11-py3-none-manylinux_2_27_aarch64.whl
  hash:
    sha256: 6dcd22a3f6e7feaef1a22bfa98faa101c85673b4986926064f1c220437ea038e
  category: main
  optional: false
- name: nvidia-cuda-cccl
  version: 13.3.5.0.6
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-cuda-cccl/nvidia_cuda_cccl-13.3.5.0.6-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl
  hash:
    sha256: 6f30b8076b3e69951c459c94ae190bde51924b320076ebaec376d36848b4c76e
  category: main
  optional: false
- name: nvidia-cuda-cupti
  version: 13.2.86
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-cuda-cupti/nvidia_cuda_cupti-13.2.86-py3-none-manylinux_2_25_aarch64.whl
  hash:
    sha256: d9a5c133f73fcb9013f3ada0da6fb54d4117618d81f3f5a0419417ea6ee829d4
  category: main
  optional: false
- name: nvidia-cuda-nvrtc
  version: 13.2.86
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-cuda-nvrtc/nvidia_cuda_nvrtc-13.2.86-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl
  hash:
    sha256: 1e5d7b411a2eb83f5c71c98d58133a763fc9fa86a4241ee320c5c4782d9ad1fd
  category: main
  optional: false
- name: nvidia-cuda-runtime
  version: 13.2.86
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-cuda-runtime/nvidia_cuda_runtime-13.2.86-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl
  hash:
    sha256: 37844957894bfdecf90243568d21a2cb251b66106915b71459a23c8e6ef2da69
  category: main
  optional: false
- name: nvidia-cudnn-cu13
  version: 9.28.1.4
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-cudnn-cu13/nvidia_cudnn_cu13-9.28.1.4-py3-none-manylinux_2_27_aarch64.whl
  hash:
    sha256: 759b6a4919951ed8ec603dec97b96f6a6396c8269b95b3d345526e2471fb433d
  category: main
  optional: false
- name: nvidia-cufft
  version: 12.2.0.57
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-cufft/nvidia_cufft-12.2.0.57-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl
  hash:
    sha256: 1ed438568ae1088ba2c25789d10205d4104b8b140b7bd942e39a787947a0fb74
  category: main
  optional: false
- name: nvidia-cufile
  version: 1.17.1.22
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-cufile/nvidia_cufile-1.17.1.22-py3-none-manylinux_2_27_aarch64.whl
  hash:
    sha256: bec33d7f1f12691dce330275246587569c2ed90b1ce43b0f94b3e1ce9268744b
  category: main
  optional: false
- name: nvidia-cusolver
  version: 12.2.0.11
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-cusolver/nvidia_cusolver-12.2.0.11-py3-none-manylinux_2_27_aarch64.whl
  hash:
    sha256: 8be097fca28de6be0990ab216ee9b804dd51077e1d1d83acf6c9850650bdc64d
  category: main
  optional: false
- name: nvidia-cusparse
  version: 12.7.10.12
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-cusparse/nvidia_cusparse-12.7.10.12-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl
  hash:
    sha256: 597eff2cd83e3ab1d1e3a0dce9c9c879d77cf64ec2659bfdb5af6a5d02e7aaa9
  category: main
  optional: false
- name: nvidia-cusparselt-cu13
  version: 0.8.1.post1
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-cusparselt-cu13/nvidia_cusparselt_cu13-0.8.1.post1-py3-none-manylinux2014_aarch64.whl
  hash:
    sha256: a09083b10c1290385107431c834d623580ff53df7dd5acd9b25f724e67fba8bf
  category: main
  optional: false
- name: nvidia-nccl-cu13
  version: 2.32.3
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-nccl-cu13/nvidia_nccl_cu13-2.32.3-py3-none-manylinux_2_27_aarch64.whl
  hash:
    sha256: a5bee92b2f4af218c109f8d221c3c9adcc752b94ae0ffcb0ed5abf9341a7724c
  category: main
  optional: false
- name: nvidia-nvjitlink
  version: 13.5.79
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-nvjitlink/nvidia_nvjitlink-13.5.79-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl
  hash:
    sha256: 65e301e7ebdad11a93179582067b56fda847f6c180471d2078817ecd6c7fbfe9
  category: main
  optional: false
- name: nvidia-nvshmem-cu13
  version: 3.8.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-nvshmem-cu13/nvidia_nvshmem_cu13-3.8.0-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl
  hash:
    sha256: 8120175024f52a64323cfc5d645e95ac7345f1ee243a998d140ce19163285294
  category: main
  optional: false
- name: nvidia-nvtx
  version: 13.2.86
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://nvidia-nvtx/nvidia_nvtx-13.2.86-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl
  hash:
    sha256: 1c6ae1be92fba569dd271f7b9b3056f99f5642726dc6c53d1b93ae4110c398fb
  category: main
  optional: false
- name: opentelemetry-api
  version: 1.46.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://opentelemetry-api/opentelemetry_api-1.46.2-py3-none-any.whl
  hash:
    sha256: fabde235081afc2c5a5203d5df75e15297720295c423a6258ac729b60d6ac15e
  category: main
  optional: false
- name: opentelemetry-exporter-otlp-proto-common
  version: 1.46.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://opentelemetry-exporter-otlp-proto-common/opentelemetry_exporter_otlp_proto_common-1.46.2-py3-none-any.whl
  hash:
    sha256: 7015dd787cf1bd9ae1fe6f3b4069162f080ecb3e13b487357d1fad8e6e3d552d
  category: main
  optional: false
- name: opentelemetry-proto
  version: 1.46.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://opentelemetry-proto/opentelemetry_proto-1.46.2-py3-none-any.whl
  hash:
    sha256: 541730434c7e286b36add8f6cb9ec999e5ba9d005486e2542d5abe6cab540872
  category: main
  optional: false
- name: opentelemetry-sdk
  version: 1.46.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://opentelemetry-sdk/opentelemetry_sdk-1.46.2-py3-none-any.whl
  hash:
    sha256: 97eb8db96090b74ef5532ffff5fa3af44ab2ff1bdf5406dca74940b499860af6
  category: main
  optional: false
- name: opentelemetry-semantic-conventions
  version: 0.67b2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://opentelemetry-semantic-conventions/opentelemetry_semantic_conventions-0.67b2-py3-none-any.whl
  hash:
    sha256: aae493a3c8c5947a905bc4ed4983b2a38d149f312e5cf43098bb697abcb3d8c5
  category: main
  optional: false
- name: pandas
  version: 3.1.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://pandas/pandas-3.1.2-cp312-cp312-manylinux_2_24_aarch64.manylinux_2_28_aarch64.whl
  hash:
    sha256: ac731e4a1a9b03a8d155ea65171aa37124345ef16ec8370d751386b1f1e2dd62
  category: main
  optional: false
- name: pillow
  version: 13.0.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://pillow/pillow-13.0.0-cp312-cp312-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl
  hash:
    sha256: 8bf295fe459343bc6093c8e5e0df60bfa189e0fcb775a22e2c2488fdeccc6c0d
  category: main
  optional: false
- name: platformdirs
  version: 4.16.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://platformdirs/platformdirs-4.16.0-py3-none-any.whl
  hash:
    sha256: b1e850499b77dd0c1d949a34c72f54efa964c59e66eb94bcc9ea05ceeb33dc18
  category: main
  optional: false
- name: protobuf
  version: 7.37.1
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://protobuf/protobuf-7.37.1-cp310-abi3-manylinux2014_aarch64.whl
  hash:
    sha256: c494ba8431716cae99d878cf5c7bacb778e4037b0da3c9b060e93e799705801b
  category: main
  optional: false
- name: psutil
  version: 7.2.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://psutil/psutil-7.2.2-cp36-abi3-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl
  hash:
    sha256: b0726cecd84f9474419d67252add4ac0cd9811b04d61123054b9fb6f57df6e9e
  category: main
  optional: false
- name: pyarrow
  version: 27.0.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://pyarrow/pyarrow-27.0.0-cp312-cp312-manylinux_2_28_aarch64.whl
  hash:
    sha256: 445cf09ebd76cd75afa74d1950ad77b6cd74b3be6a0daa8eb454a186d0989001
  category: main
  optional: false
- name: pydantic
  version: 2.14.4
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://pydantic/pydantic-2.14.4-py3-none-any.whl
  hash:
    sha256: 653a2ad9f6d8858529c77c72717d0ea991d6c6837fe683246b2f4b2bbfc3fadc
  category: main
  optional: false
- name: pydantic-core
  version: 2.50.5
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://pydantic-core/pydantic_core-2.50.5-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.whl
  hash:
    sha256: 07a62d44515d674d750cfd86b7ce1dd93111be870f378d7c27b37aeb78d0cb4a
  category: main
  optional: false
- name: pygments
  version: 2.21.1
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://pygments/pygments-2.21.1-py3-none-any.whl
  hash:
    sha256: 25abec17e464ad42ce80606a0f2f9d9097c59868e168ec41f28620c1d74f15e6
  category: main
  optional: false
- name: python-dateutil
  version: 4.0.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://python-dateutil/python_dateutil-4.0.0-py3-none-any.whl
  hash:
    sha256: a5e246f79eb80475e691bf93862cead98decd8a498cf53ba0516fcdc0f50dc1c
  category: main
  optional: false
- name: pyyaml
  version: 6.0.5
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://pyyaml/pyyaml-6.0.5-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl
  hash:
    sha256: aabd838ca752102019b47c6306198daae637831f1baa181ffbeb6d4f14ac612d
  category: main
  optional: false
- name: regex
  version: 2026.12.23
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://regex/regex-2026.12.23-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl
  hash:
    sha256: 98282db1b17e8cd8e2f6577d959a966c5cac5ebbb3c3ee4a4d03fc1fa0aeedca
  category: main
  optional: false
- name: requests
  version: 2.34.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://requests/requests-2.34.2-py3-none-any.whl
  hash:
    sha256: 2a0d60c172f83ac6ab31e4554906c0f3b3588d37b5cb939b1c061f4907e278e0
  category: main
  optional: false
- name: rich
  version: 15.0.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://rich/rich-15.0.0-py3-none-any.whl
  hash:
    sha256: 33bd4ef74232fb73fe9279a257718407f169c09b78a87ad3d296f548e27de0bb
  category: main
  optional: false
- name: safetensors
  version: 0.8.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://safetensors/safetensors-0.8.0-cp310-abi3-manylinux_2_17_aarch64.manylinux2014_aarch64.whl
  hash:
    sha256: 7a46e5ff292c356d6991e60942ba7f79817682d3a2cef0702136448cb9c4d235
  category: main
  optional: false
- name: shellingham
  version: 1.5.4
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://shellingham/shellingham-1.5.4-py2.py3-none-any.whl
  hash:
    sha256: 7ecfff8f2fd72616f7481040475a65b2bf8af90a56c89140852d1120324e8686
  category: main
  optional: false
- name: sniffio
  version: 1.3.1
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://sniffio/sniffio-1.3.1-py3-none-any.whl
  hash:
    sha256: 2f6da418d1f1e0fddd844478f41680e794e6051915791a034ff65e5f100525a2
  category: main
  optional: false
- name: sympy
  version: 1.14.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://sympy/sympy-1.14.0-py3-none-any.whl
  hash:
    sha256: e091cc3e99d2141a0ba2847328f5479b05d94a6635cb96148ccb3f34671bd8f5
  category: main
  optional: false
- name: tokenizers
  version: 0.23.3
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://tokenizers/tokenizers-0.23.3-cp310-abi3-manylinux_2_17_aarch64.manylinux2014_aarch64.whl
  hash:
    sha256: ec82e80e65a862275b97c3d90b7a523df8d9519ee48aeb4e9625b2cc909274e0
  category: main
  optional: false
- name: tomlkit
  version: 0.15.3
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://tomlkit/tomlkit-0.15.3-py3-none-any.whl
  hash:
    sha256: a83ce6de3b648e68dd9b50aabadad749ba823eb58b1d026f3c0a283c4767a9c1
  category: main
  optional: false
- name: torch
  version: 2.16.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://torch/torch-2.16.0-cp312-cp312-manylinux_2_28_aarch64.whl
  hash:
    sha256: 6f072f0e05a62d210adfe544369ffc66ab0cf4cd5e00511ff8f53fd8170ad603
  category: main
  optional: false
- name: torchvision
  version: 0.29.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://torchvision/torchvision-0.29.2-py3-none-manylinux_2_28_aarch64.whl
  hash:
    sha256: a47f8f586df22d9e8e436854f9f613448e36788af8fb2e0eba91516034df2189
  category: main
  optional: false
- name: tqdm
  version: 4.70.2
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://tqdm/tqdm-4.70.2-py3-none-any.whl
  hash:
    sha256: 5420da0446299e28e4ffacbf567e78f76c304202c830ce2d8333284137ec592e
  category: main
  optional: false
- name: transformers
  version: 5.27.1
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://transformers/transformers-5.27.1-py3-none-any.whl
  hash:
    sha256: fa82934c056b7cbec8f5db14b2a9ed6ea80ca9e61594f35e434ce208ed5f3ca8
  category: main
  optional: false
- name: triton
  version: 3.9.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://triton/triton-3.9.0-cp312-abi3-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl
  hash:
    sha256: 5542f4328472fd827dbb1ec43873364c2894682cc3f5d1c74a643762900e243e
  category: main
  optional: false
- name: truststore
  version: 0.10.5
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://truststore/truststore-0.10.5-py3-none-any.whl
  hash:
    sha256: 9aaaedaefaf06d8b206278cf8b5012bc897f485a874503501e12d776df78951c
  category: main
  optional: false
- name: typer
  version: 0.29.5
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://typer/typer-0.29.5-py3-none-any.whl
  hash:
    sha256: 4faa8363dddaf3637e17aa3c172ae6d8e036da07cf8956d405e9acaff78d737b
  category: main
  optional: false
- name: typing-extensions
  version: 4.16.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://typing-extensions/typing_extensions-4.16.0-py3-none-any.whl
  hash:
    sha256: 481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8
  category: main
  optional: false
- name: typing-inspection
  version: 0.4.5
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://typing-inspection/typing_inspection-0.4.5-py3-none-any.whl
  hash:
    sha256: bc210535442b39e1bf2805e0c7a17dfd6a4ace760c84c7f7d16245d23a6b1c39
  category: main
  optional: false
- name: tzdata
  version: '2026.6'
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://tzdata/tzdata-2026.6-py2.py3-none-any.whl
  hash:
    sha256: 0a10eec6e13ef16b627fabed9a5f2ba61a62b1c67f327305f4e7e412a70b4aec
  category: main
  optional: false
- name: urllib3
  version: 2.8.1
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://urllib3/urllib3-2.8.1-py3-none-any.whl
  hash:
    sha256: 12e17a1ecf5a4b92c85b50e43c624b039033bf0ffadb98f77cd8e53fa57b0435
  category: main
  optional: false
- name: wandb
  version: 0.32.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://wandb/wandb-0.32.0-py3-none-manylinux_2_28_aarch64.whl
  hash:
    sha256: 51d02e9411d7e040146cbf351bbe07a5d7b60bbfac7d243762f3d4fbf433201e
  category: main
  optional: false
- name: xxhash
  version: 4.1.0
  manager: pip
  platform: linux-aarch64
  dependencies: {}
  url: envkit-pypi://xxhash/xxhash-4.1.0-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl
  hash:
    sha256: 09b78ce392272a9d121feb2fe6cb48d9538aa882bf8210485da4623e408b5b86
  category: main
  optional: false
