# Written by envkit. Do not edit. Install with: envkit create --target linux-cuda
version: 1
metadata:
  content_hash:
    linux-64: d471d3797bce875522bee1fddc97dcc622221428ad5b8e848b25eeeff9eef6cf
  channels:
  - url: conda-forge
    used_env_vars: []
  platforms:
  - linux-64
  sources:
  - ../environment.yml
  custom_metadata:
    created_by: envkit
    envkit_format: '1'
    envkit_digest: d471d3797bce875522bee1fddc97dcc622221428ad5b8e848b25eeeff9eef6cf
    envkit_target: '{"accelerator": "cuda", "base": "linux-cuda", "channel": "stable", "glibc": "2.28", "name": "linux-cuda", "platform": "linux-64"}'
    envkit_asked: '{"channels": ["conda-forge"], "conda": ["python 3.12.*"], "pip": ["accelerate", "datasets", "torch", "torchvision", "tqdm", "transformers", "wandb"], "settings": ["portable"]}'
    envkit_torch: '{"held_back": null, "index": null, "reason": "PyPI''s wheel for linux-64 suits the target", "source": "pypi", "variant": "cu132", "version": "2.16.0"}'
    envkit_needs: '{"driver": "580", "glibc": "2.28", "gpus": ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]}'
    envkit_miniforge: '{"sha256": "281b0ac7d550802efc81af633225a5e6116d29ae72f3ab4eae7168c3931a4c05", "url": "https://github.com/conda-forge/miniforge/releases/download/26.7.2-0/Miniforge3-26.7.2-0-Linux-x86_64.sh", "version": "26.7.2-0"}'
    envkit_variables: '{"PYTHONNOUSERSITE": "1"}'
package:
- name: _openmp_mutex
  version: '4.5'
  manager: conda
  platform: linux-64
  dependencies:
    libgomp: '>=7.5.0'
  url: envkit-conda://conda-forge/linux-64/_openmp_mutex-4.5-20_gnu.conda
  hash:
    md5: a9f577daf3de00bca7c3c76c0ecbd1de
    sha256: 1dd3fffd892081df9726d7eb7e0dea6198962ba775bd88842135a4ddb4deb3c9
  category: main
  optional: false
- name: bzip2
  version: 1.0.8
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-64/bzip2-1.0.8-hda65f42_10.conda
  hash:
    md5: e675fabcf81499adc7edf58124fb1e01
    sha256: 1a0d382c515ebf55f8ee1f38c8b81bc95af5c2acc42ad53b66bc5df932032f96
  category: main
  optional: false
- name: ca-certificates
  version: 2026.10.18
  manager: conda
  platform: linux-64
  dependencies: {}
  url: envkit-conda://conda-forge/noarch/ca-certificates-2026.10.18-hbd8a1cb_0.conda
  hash:
    md5: f9f6a9cf041f31438b034dac016e6429
    sha256: d65aa0c8990f34e1e86e6b505c8a149fea6cfbfcccef087a77c0bcb0b4fbe159
  category: main
  optional: false
- name: ld_impl_linux-64
  version: 2.46.1
  manager: conda
  platform: linux-64
  dependencies:
    zstd: '>=1.5.7,<1.6.0a0'
  url: envkit-conda://conda-forge/linux-64/ld_impl_linux-64-2.46.1-default_hbd61a6d_103.conda
  hash:
    md5: 2362c70e7e79827c32db35547d9c179b
    sha256: 901649b1edbe841fd4ee7e2d491a05184ed540eb01cdae506872f344babc1d28
  category: main
  optional: false
- name: libexpat
  version: 2.8.5
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/libexpat-2.8.5-hd2095e1_0.conda
  hash:
    md5: 72cfd2b95b0540247220b42f58a148d7
    sha256: 6de73033a7c5f712c9c5a54124e4581e025691029835e5bceaf10a333a7e7bc0
  category: main
  optional: false
- name: libffi
  version: 3.7.0
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/libffi-3.7.0-h81df57d_1.conda
  hash:
    md5: 6525a0b06aa4fd390795f0740636a9dd
    sha256: c8c7583ef063bc3c430f1d48298e5ad24f796a35c22ed5b14183325825a61106
  category: main
  optional: false
- name: libgcc
  version: 16.2.0
  manager: conda
  platform: linux-64
  dependencies:
    _openmp_mutex: '>=4.5'
  url: envkit-conda://conda-forge/linux-64/libgcc-16.2.0-ha9f2e26_7.conda
  hash:
    md5: 735629b400b70eeab21a2ba8f5b1c2ce
    sha256: e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea
  category: main
  optional: false
- name: libgomp
  version: 16.2.0
  manager: conda
  platform: linux-64
  dependencies: {}
  url: envkit-conda://conda-forge/linux-64/libgomp-16.2.0-he0feb66_7.conda
  hash:
    md5: d904c7ddd95e026254b4b80808ee9e12
    sha256: 92a0bb350c7be6a4eedcb4e111c60aefd176018e6b1c009a6e025dbe9bbcd758
  category: main
  optional: false
- name: liblzma
  version: 5.8.3
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-64/liblzma-5.8.3-hb03c661_1.conda
  hash:
    md5: 1390b7c5ac0b1d8e447bc5efa6d3c8c2
    sha256: 9787df8c22a59c9a70d3e5a10db9ad663485e75e9ccc3f09bd092cb7b95e0dab
  category: main
  optional: false
- name: libnsl
  version: 2.0.1
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=13'
  url: envkit-conda://conda-forge/linux-64/libnsl-2.0.1-hb9d3cd8_1.conda
  hash:
    md5: d864d34357c3b65a4b731f78c0801dc4
    sha256: 927fe72b054277cde6cb82597d0fcf6baf127dcbce2e0a9d8925a68f1265eef5
  category: main
  optional: false
- name: libpython
  version: 3.12.15
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/libpython-3.12.15-ha57cdbe_2_cpython.conda
  hash:
    md5: fe256863f652549334a81a8e49fdf097
    sha256: 37017ac4a784c50f1fc73c7b0eb090c7f29f4541c9014c4b4e10daa275488fdd
  category: main
  optional: false
- name: libsqlite
  version: 3.54.1
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-64/libsqlite-3.54.1-h0737f62_100.conda
  hash:
    md5: 5fdfd335c3d653e41c1eea1353d827d0
    sha256: 107ba2f9134b45a6fdaf8d2485f432e3a643fdfaf711a325d0c9139b580b3523
  category: main
  optional: false
- name: libuuid
  version: 2.42.4
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/libuuid-2.42.4-hcfc3c73_0.conda
  hash:
    md5: 54a948337e66706380ff24d6b5fde63f
    sha256: f34b8d1de9a2bf62476d8608057d9b8a918d97444236dc53a47128f2fae79041
  category: main
  optional: false
- name: libxcrypt
  version: 4.4.38
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-64/libxcrypt-4.4.38-h280c20c_0.conda
  hash:
    md5: f7a7ff5a6ab331e037abd34f379a631d
    sha256: f7e9292dd219a6435bbb1223da9586c3e70d66d169c5a92f08db3f2127df04e9
  category: main
  optional: false
- name: libzlib
  version: 1.3.2
  manager: conda
  platform: linux-64
  dependencies: {}
  url: envkit-conda://conda-forge/linux-64/libzlib-1.3.2-h25fd6f3_3.conda
  hash:
    md5: 0de0122d9570a8ab637c6b73db268389
    sha256: eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736
  category: main
  optional: false
- name: ncurses
  version: '6.6'
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=14'
  url: envkit-conda://conda-forge/linux-64/ncurses-6.6-hdb14827_1.conda
  hash:
    md5: ee6c0cd80a60961a1f48aa3e0b91f986
    sha256: 5d46557214ed184381dafe835b7c94a474a1c3b307a08a250b1ea4779b44ffb3
  category: main
  optional: false
- name: openssl
  version: 3.6.5
  manager: conda
  platform: linux-64
  dependencies:
    ca-certificates: ''
    libgcc: '>=15'
  url: envkit-conda://conda-forge/linux-64/openssl-3.6.5-h781a0a9_0.conda
  hash:
    md5: 5a51a2ea653f120240b1a9bf76e0aae9
    sha256: 9c1533f1cf784f0e250919c0c9762d0b0e6bc727a79290ffb7cea1ceca1d038c
  category: main
  optional: false
- name: packaging
  version: '26.3'
  manager: conda
  platform: linux-64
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
  platform: linux-64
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
  version: 3.12.15
  manager: conda
  platform: linux-64
  dependencies:
    bzip2: '>=1.0.8,<2.0a0'
    ld_impl_linux-64: '>=2.36.1'
    libexpat: '>=2.8.5,<3.0a0'
    libffi: '>=3.7.0,<3.8.0a0'
    libgcc: '>=15'
    liblzma: '>=5.8.3,<6.0a0'
    libnsl: '>=2.0.1,<2.1.0a0'
    libpython: 3.12.15 ha57cdbe_2_cpython
    libsqlite: '>=3.54.0,<4.0a0'
    libuuid: '>=2.42.4,<3.0a0'
    libxcrypt: '>=4.4.38'
    libzlib: '>=1.3.2,<2.0a0'
    ncurses: '>=6.6,<7.0a0'
    openssl: '>=3.5.9,<4.0a0'
    readline: '>=8.3,<9.0a0'
    tk: '>=8.6.13,<8.7.0a0'
    tzdata: ''
  url: envkit-conda://conda-forge/linux-64/python-3.12.15-h5f976f7_2_cpython.conda
  hash:
    md5: 13cef25ee4055b1fec19d35d20aadda2
    sha256: f8a38c33f627c68e35d02cc5a11eff25eadb853791ac40bf9cc569315d25bc54
  category: main
  optional: false
- name: readline
  version: '8.3'
  manager: conda
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    ncurses: '>=6.6,<7.0a0'
  url: envkit-conda://conda-forge/linux-64/readline-8.3-hd6e31c0_1.conda
  hash:
    md5: 69c01c781e7c8190bbdaf79e3848c5ca
    sha256: 01b3fe073a66e321970d09e04b388708f8cbdca5cdfbfcb7c9eeb470ad10383d
  category: main
  optional: false
- name: setuptools
  version: 84.0.0
  manager: conda
  platform: linux-64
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
  platform: linux-64
  dependencies:
    libgcc: '>=15'
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-64/tk-8.6.13-noxft_h1df4ec4_4.conda
  hash:
    md5: 676a2f9b1c4fcf57b70aa5c65f6c60d0
    sha256: a1a241d172c1ccab067ba245206dd048bc3c2d1b84504b53c9468e99adfc16a1
  category: main
  optional: false
- name: tzdata
  version: 2026c
  manager: conda
  platform: linux-64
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
  platform: linux-64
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
  platform: linux-64
  dependencies:
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/linux-64/zstd-1.5.7-hb78ec9c_7.conda
  hash:
    md5: aa459086047c0e5e27023ab19f8cb86a
    sha256: 47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60
  category: main
  optional: false
- name: accelerate
  version: 1.16.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://accelerate/accelerate-1.16.0-py3-none-any.whl
  hash:
    sha256: 180885b6d7b05a19dc2dd6f722c5ce930f615e81e9e5f79d3ca910ddb9e6859e
  category: main
  optional: false
- name: annotated-doc
  version: 0.0.7
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://annotated-doc/annotated_doc-0.0.7-py3-none-any.whl
  hash:
    sha256: 6bc31bbbec6dfaaedc1676dbc11dbda96fe22a2b5c400e9ebad113fec44a9dc6
  category: main
  optional: false
- name: annotated-types
  version: 0.8.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://annotated-types/annotated_types-0.8.0-py3-none-any.whl
  hash:
    sha256: f072f4d804ea359e4eaf198b1af7a8b0943881a87f31bb764f8bf219bb9419e0
  category: main
  optional: false
- name: anyio
  version: 4.16.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://anyio/anyio-4.16.0-py3-none-any.whl
  hash:
    sha256: c66ae634e0b8228396b801741beb3294326d4b6102f7bba4041c0dfb58c29026
  category: main
  optional: false
- name: certifi
  version: 2026.10.19.post1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://certifi/certifi-2026.10.19.post1-py3-none-any.whl
  hash:
    sha256: 1324c476b4811eff41a8bc2122cd0bbd4d9c7234c725446d99ab1612b3a7fdd2
  category: main
  optional: false
- name: charset-normalizer
  version: 3.5.3
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://charset-normalizer/charset_normalizer-3.5.3-cp312-cp312-manylinux1_x86_64.manylinux_2_28_x86_64.manylinux_2_5_x86_64.whl
  hash:
    sha256: e5e4785d8a0adeadfbdf75f4efc357911842674651cbafd7e97f69b11ec3cbc6
  category: main
  optional: false
- name: click
  version: 8.5.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://click/click-8.5.1-py3-none-any.whl
  hash:
    sha256: 8bb5376d2006950386f8c6427613334a2acadc5f559cb80e638d00b4df957e37
  category: main
  optional: false
- name: cuda-bindings
  version: 13.5.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://cuda-bindings/cuda_bindings-13.5.1-cp312-cp312-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: fb2dc7ec757658eaa49cabb6cc940fef6c52e896dfd1c26e13f34f389240e31b
  category: main
  optional: false
- name: cuda-pathfinder
  version: 1.10.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://cuda-pathfinder/cuda_pathfinder-1.10.2-py3-none-any.whl
  hash:
    sha256: 8852df4715c81592b3eda8aa51dc5c1303116507eda5f4e0250305628ae8c8af
  category: main
  optional: false
- name: cuda-toolkit
  version: 13.2.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://cuda-toolkit/cuda_toolkit-13.2.2-py2.py3-none-any.whl
  hash:
    sha256: d12edc1aad1356236a2ee10c0d794b1aff5d3e79bfeca54867c3bb8e5afd87b0
  category: main
  optional: false
- name: cwevals
  version: 0.0.1b3
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://cwevals/cwevals-0.0.1b3-py3-none-any.whl
  hash:
    sha256: 3ff43ebab38a553877da8951305924a39a6f30809aae7f567de9ed1104d7ef15
  category: main
  optional: false
- name: datasets
  version: 5.2.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://datasets/datasets-5.2.0-py3-none-any.whl
  hash:
    sha256: 4be9e2882caaf5db13eadc39e93f3da2a995187b99acebac1595bf6c58dfa927
  category: main
  optional: false
- name: dill
  version: 0.4.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://dill/dill-0.4.1-py3-none-any.whl
  hash:
    sha256: 1e1ce33e978ae97fcfcff5638477032b801c46c7c65cf717f95fbc2248f79a9d
  category: main
  optional: false
- name: distro
  version: 1.9.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://distro/distro-1.9.0-py3-none-any.whl
  hash:
    sha256: 7bffd925d65168f85027d8da9af6bddab658135b840670a223589bc0c8ef02b2
  category: main
  optional: false
- name: filelock
  version: 4.7.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://filelock/filelock-4.7.0-py3-none-any.whl
  hash:
    sha256: 4683ff145006a0a568ae9ebcacedab5b7c36974ff1852beb8d24eb543b68769b
  category: main
  optional: false
- name: fsspec
  version: 2026.9.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://fsspec/fsspec-2026.9.0-py3-none-any.whl
  hash:
    sha256: 8dd6e646e99ea382bd85f97a45e6b526a442d79423a7dc673f1e2756d05fcb5f
  category: main
  optional: false
- name: h11
  version: 0.16.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://h11/h11-0.16.0-py3-none-any.whl
  hash:
    sha256: 63cf8bbe7522de3bf65932fda1d9c2772064ffb3dae62d55932da54b31cb6c86
  category: main
  optional: false
- name: hf-xet
  version: 1.8.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://hf-xet/hf_xet-1.8.2-cp38-abi3-manylinux2014_x86_64.manylinux_2_17_x86_64.whl
  hash:
    sha256: 37ca99065226ae1795d51108603d3b7822e2f95b6e643aa10a10ab59d0704802
  category: main
  optional: false
- name: httpcore
  version: 1.0.9
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://httpcore/httpcore-1.0.9-py3-none-any.whl
  hash:
    sha256: 2d400746a40668fc9dec9810239072b40b4484b640a8c38fd654a024c7a1bf55
  category: main
  optional: false
- name: httpcore2
  version: 2.18.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://httpcore2/httpcore2-2.18.2-py3-none-any.whl
  hash:
    sha256: cd1679a427a9ae15145b8c5489d38f1a2e3eaf800c6172ad5047c4eb0fececf9
  category: main
  optional: false
- name: httpx
  version: 0.29.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://httpx/httpx-0.29.0-py3-none-any.whl
  hash:
    sha256: 6734dcf742ced6e8018e45d3f9f7728975b6b3e1085a24f3e2c056069d858bd1
  category: main
  optional: false
- name: httpx2
  version: 2.18.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://httpx2/httpx2-2.18.2-py3-none-any.whl
  hash:
    sha256: fd5a5442460e9ee9ca8c20cb8a804353a6405b53ede0deb63eecc530e357acc9
  category: main
  optional: false
- name: huggingface-hub
  version: 2.8.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://huggingface-hub/huggingface_hub-2.8.0-py3-none-any.whl
  hash:
    sha256: e70940e7dda7b2c49d5bfe521d380501322ba9b96c33745318ffd902793c5ad6
  category: main
  optional: false
- name: idna
  version: '3.22'
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://idna/idna-3.22-py3-none-any.whl
  hash:
    sha256: 31a31af1332d71003834bba75d6ace36b5c68932a27e803d745d3fb0e78988e4
  category: main
  optional: false
- name: jinja2
  version: 3.1.6
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://jinja2/jinja2-3.1.6-py3-none-any.whl
  hash:
    sha256: 85ece4451f492d0c13c5dd7c13a64681a86afae63a5f347908daf103ce6d2f67
  category: main
  optional: false
- name: kernels
  version: 0.19.3
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://kernels/kernels-0.19.3-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl
  hash:
    sha256: 93e947f89d41afb366e51578def8bc992ee8acb053e47ca4dd7199656037b40e
  category: main
  optional: false
- name: markdown-it-py
  version: 4.4.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://markdown-it-py/markdown_it_py-4.4.0-py3-none-any.whl
  hash:
    sha256: 54aabf22be5c222fb6267aa11bed4c616658c7cee1ba0dc9bd87a1e3258395ad
  category: main
  optional: false
- name: markupsafe
  version: 3.0.4
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://markupsafe/markupsafe-3.0.4-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: 8e124f974786f831d6043728e38296969d3579db8896fe004682f5758e613581
  category: main
  optional: false
- name: mdurl
  version: 0.1.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://mdurl/mdurl-0.1.2-py3-none-any.whl
  hash:
    sha256: 84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8
  category: main
  optional: false
- name: mpmath
  version: 1.3.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://mpmath/mpmath-1.3.0-py3-none-any.whl
  hash:
    sha256: a0b2b9fe80bbcd81a6647ff13108738cfb482d481d826cc0e02f5b35e5c88d2c
  category: main
  optional: false
- name: multiprocess
  version: 0.70.19
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://multiprocess/multiprocess-0.70.19-py312-none-any.whl
  hash:
    sha256: 3a56c0e85dd5025161bac5ce138dcac1e49174c7d8e74596537e729fd5c53c28
  category: main
  optional: false
- name: networkx
  version: '3.7'
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://networkx/networkx-3.7-py3-none-any.whl
  hash:
    sha256: e3fd2c13a7814cee3746340d8d7f8598a67f16a58bf47fb7f8793fab6efca1b0
  category: main
  optional: false
- name: numpy
  version: 2.5.5
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://numpy/numpy-2.5.5-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: 704d819265e5d1064d932968e9ee85fff2103ccc78c05b878c06943ba27b8507
  category: main
  optional: false
- name: nvidia-cublas
  version: 13.4.3.11
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-cublas/nvidia_cublas-13.4.3.11-py3-none-manylinux_2_27_x86_64.whl
  hash:
    sha256: 56682374ec2a1c386b20308a834ebb346c438db29db143e6e75b70b1b0009eea
  category: main
  optional: false
- name: nvidia-cuda-cccl
  version: 13.3.5.0.6
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-cuda-cccl/nvidia_cuda_cccl-13.3.5.0.6-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl
  hash:
    sha256: d5230098fa2df5021e1a00c0c4eee41797671a91119d31e892463e5ccf3ee326
  category: main
  optional: false
- name: nvidia-cuda-cupti
  version: 13.2.86
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-cuda-cupti/nvidia_cuda_cupti-13.2.86-py3-none-manylinux_2_25_x86_64.whl
  hash:
    sha256: 8fa29f15dd8336181f961764d9d95236fc6b931dd0c8fcf8cd70aab0c310b586
  category: main
  optional: false
- name: nvidia-cuda-nvrtc
  version: 13.2.86
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-cuda-nvrtc/nvidia_cuda_nvrtc-13.2.86-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl
  hash:
    sha256: 8111c5130e967b78222ea2124145f8efe9ce201b752b2579a2513100a53be1c5
  category: main
  optional: false
- name: nvidia-cuda-runtime
  version: 13.2.86
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-cuda-runtime/nvidia_cuda_runtime-13.2.86-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl
  hash:
    sha256: 3498247680dfddce31bad102af7e3e26fc795342a3cac64722bb0fa95e7f60f0
  category: main
  optional: false
- name: nvidia-cudnn-cu13
  version: 9.28.1.4
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-cudnn-cu13/nvidia_cudnn_cu13-9.28.1.4-py3-none-manylinux_2_27_x86_64.whl
  hash:
    sha256: a54f205b1db1f2895d99f398754db1369816f0569dd459731f925635cf7b65ec
  category: main
  optional: false
- name: nvidia-cufft
  version: 12.2.0.57
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-cufft/nvidia_cufft-12.2.0.57-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl
  hash:
    sha256: 34da27fadf3979b0b042c43823f0530be8408b86df31ee0108e1ca0b621d4ef6
  category: main
  optional: false
- name: nvidia-cufile
  version: 1.17.1.22
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-cufile/nvidia_cufile-1.17.1.22-py3-none-manylinux_2_27_x86_64.whl
  hash:
    sha256: 87feaf8c3ad20d3d03a01933181801ff6892bace5c8f0b1e4b48f319d3e62d36
  category: main
  optional: false
- name: nvidia-cusolver
  version: 12.2.0.11
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-cusolver/nvidia_cusolver-12.2.0.11-py3-none-manylinux_2_27_x86_64.whl
  hash:
    sha256: fab5778f6769947389a1a6abc07e635576825a08c0ffc68c3ae7f1392c794b42
  category: main
  optional: false
- name: nvidia-cusparse
  version: 12.7.10.12
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-cusparse/nvidia_cusparse-12.7.10.12-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl
  hash:
    sha256: 25907c75e4db1581685f06f61cc6cdecc04611765516a52373e0a18ebd69fa00
  category: main
  optional: false
- name: nvidia-cusparselt-cu13
  version: 0.8.1.post1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-cusparselt-cu13/nvidia_cusparselt_cu13-0.8.1.post1-py3-none-manylinux2014_x86_64.whl
  hash:
    sha256: 0dd8522d704f8181f5fa60b14e350495096bc53990749b7685e82262ac53b48c
  category: main
  optional: false
- name: nvidia-nccl-cu13
  version: 2.32.3
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-nccl-cu13/nvidia_nccl_cu13-2.32.3-py3-none-manylinux_2_27_x86_64.whl
  hash:
    sha256: 1459723080ac889d73a26edfa3e04383a7928ab31ac8f0ec43b3ea9548b04ff3
  category: main
  optional: false
- name: nvidia-nvjitlink
  version: 13.5.79
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-nvjitlink/nvidia_nvjitlink-13.5.79-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl
  hash:
    sha256: a5921ccc7a3b110952e60bfac6b4886d296f526d51c07beeef7e51113651dcf0
  category: main
  optional: false
- name: nvidia-nvshmem-cu13
  version: 3.8.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-nvshmem-cu13/nvidia_nvshmem_cu13-3.8.0-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl
  hash:
    sha256: 81a4d1f666543e6d34df6d2ff940c7da1435e34e186aab6f3c2b48861b64ef38
  category: main
  optional: false
- name: nvidia-nvtx
  version: 13.2.86
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://nvidia-nvtx/nvidia_nvtx-13.2.86-py3-none-manylinux1_x86_64.manylinux_2_5_x86_64.whl
  hash:
    sha256: 968ce72baee2a01791c7d3254000eac81f24677b0b91c62d21b449a1f309c245
  category: main
  optional: false
- name: opentelemetry-api
  version: 1.46.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-api/opentelemetry_api-1.46.2-py3-none-any.whl
  hash:
    sha256: fabde235081afc2c5a5203d5df75e15297720295c423a6258ac729b60d6ac15e
  category: main
  optional: false
- name: opentelemetry-exporter-otlp-proto-common
  version: 1.46.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-exporter-otlp-proto-common/opentelemetry_exporter_otlp_proto_common-1.46.2-py3-none-any.whl
  hash:
    sha256: 7015dd787cf1bd9ae1fe6f3b4069162f080ecb3e13b487357d1fad8e6e3d552d
  category: main
  optional: false
- name: opentelemetry-proto
  version: 1.46.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-proto/opentelemetry_proto-1.46.2-py3-none-any.whl
  hash:
    sha256: 541730434c7e286b36add8f6cb9ec999e5ba9d005486e2542d5abe6cab540872
  category: main
  optional: false
- name: opentelemetry-sdk
  version: 1.46.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-sdk/opentelemetry_sdk-1.46.2-py3-none-any.whl
  hash:
    sha256: 97eb8db96090b74ef5532ffff5fa3af44ab2ff1bdf5406dca74940b499860af6
  category: main
  optional: false
- name: opentelemetry-semantic-conventions
  version: 0.67b2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://opentelemetry-semantic-conventions/opentelemetry_semantic_conventions-0.67b2-py3-none-any.whl
  hash:
    sha256: aae493a3c8c5947a905bc4ed4983b2a38d149f312e5cf43098bb697abcb3d8c5
  category: main
  optional: false
- name: pandas
  version: 3.1.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://pandas/pandas-3.1.2-cp312-cp312-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: fd9db4e343bdea7949c1daa8c532839ebf3ab00176b435b51cd8528af1e3d045
  category: main
  optional: false
- name: pillow
  version: 13.0.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://pillow/pillow-13.0.0-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: 42d63be3af4f9b951b199b0a9d23365d37ab14687e6d77b74940432c8515c4ca
  category: main
  optional: false
- name: platformdirs
  version: 4.16.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://platformdirs/platformdirs-4.16.0-py3-none-any.whl
  hash:
    sha256: b1e850499b77dd0c1d949a34c72f54efa964c59e66eb94bcc9ea05ceeb33dc18
  category: main
  optional: false
- name: protobuf
  version: 7.37.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://protobuf/protobuf-7.37.1-cp310-abi3-manylinux2014_x86_64.whl
  hash:
    sha256: bd78ca54d30a0569dafd4230d20891906145c06a98343e83bf71b186fca81417
  category: main
  optional: false
- name: psutil
  version: 7.2.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://psutil/psutil-7.2.2-cp36-abi3-manylinux2010_x86_64.manylinux_2_12_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: 076a2d2f923fd4821644f5ba89f059523da90dc9014e85f8e45a5774ca5bc6f9
  category: main
  optional: false
- name: pyarrow
  version: 27.0.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://pyarrow/pyarrow-27.0.0-cp312-cp312-manylinux_2_28_x86_64.whl
  hash:
    sha256: b7c4215d1230d7af4f53c88010bd94a30d91c5b6fc75b4e2dbc49dd366e9fd69
  category: main
  optional: false
- name: pydantic
  version: 2.14.4
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://pydantic/pydantic-2.14.4-py3-none-any.whl
  hash:
    sha256: 653a2ad9f6d8858529c77c72717d0ea991d6c6837fe683246b2f4b2bbfc3fadc
  category: main
  optional: false
- name: pydantic-core
  version: 2.50.5
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://pydantic-core/pydantic_core-2.50.5-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl
  hash:
    sha256: 470bbc2495367f60d3ca849a8039e4c164701d10637e7743f4427d92651bdb6d
  category: main
  optional: false
- name: pygments
  version: 2.21.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://pygments/pygments-2.21.1-py3-none-any.whl
  hash:
    sha256: 25abec17e464ad42ce80606a0f2f9d9097c59868e168ec41f28620c1d74f15e6
  category: main
  optional: false
- name: python-dateutil
  version: 4.0.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://python-dateutil/python_dateutil-4.0.0-py3-none-any.whl
  hash:
    sha256: a5e246f79eb80475e691bf93862cead98decd8a498cf53ba0516fcdc0f50dc1c
  category: main
  optional: false
- name: pyyaml
  version: 6.0.5
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://pyyaml/pyyaml-6.0.5-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: 16aa9de7f6e3f71936a4bd131b00fe968a35c5964ae7a2af6395c69686860426
  category: main
  optional: false
- name: regex
  version: 2026.12.23
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://regex/regex-2026.12.23-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: 9d93b0d92db32b85b124d2c00d48744485b9b82038fa7817722b647819424eab
  category: main
  optional: false
- name: requests
  version: 2.34.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://requests/requests-2.34.2-py3-none-any.whl
  hash:
    sha256: 2a0d60c172f83ac6ab31e4554906c0f3b3588d37b5cb939b1c061f4907e278e0
  category: main
  optional: false
- name: rich
  version: 15.0.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://rich/rich-15.0.0-py3-none-any.whl
  hash:
    sha256: 33bd4ef74232fb73fe9279a257718407f169c09b78a87ad3d296f548e27de0bb
  category: main
  optional: false
- name: safetensors
  version: 0.8.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://safetensors/safetensors-0.8.0-cp310-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl
  hash:
    sha256: fd6f3f93c9a0a7cc2788ee63fb763353d4bd2e89b0751bc78fcf7dda00bea774
  category: main
  optional: false
- name: shellingham
  version: 1.5.4
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://shellingham/shellingham-1.5.4-py2.py3-none-any.whl
  hash:
    sha256: 7ecfff8f2fd72616f7481040475a65b2bf8af90a56c89140852d1120324e8686
  category: main
  optional: false
- name: sniffio
  version: 1.3.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://sniffio/sniffio-1.3.1-py3-none-any.whl
  hash:
    sha256: 2f6da418d1f1e0fddd844478f41680e794e6051915791a034ff65e5f100525a2
  category: main
  optional: false
- name: sympy
  version: 1.14.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://sympy/sympy-1.14.0-py3-none-any.whl
  hash:
    sha256: e091cc3e99d2141a0ba2847328f5479b05d94a6635cb96148ccb3f34671bd8f5
  category: main
  optional: false
- name: tokenizers
  version: 0.23.3
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://tokenizers/tokenizers-0.23.3-cp310-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl
  hash:
    sha256: 376851d22bcf9d650a5c3090bb83e6cf9e895fbf0595369fa4cd43c1f69b5f87
  category: main
  optional: false
- name: tomlkit
  version: 0.15.3
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://tomlkit/tomlkit-0.15.3-py3-none-any.whl
  hash:
    sha256: a83ce6de3b648e68dd9b50aabadad749ba823eb58b1d026f3c0a283c4767a9c1
  category: main
  optional: false
- name: torch
  version: 2.16.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://torch/torch-2.16.0-cp312-cp312-manylinux_2_28_x86_64.whl
  hash:
    sha256: a65d916fa7979bbd29200201754b53eeda68d6028b3ba93cff1efb6aea5ac56d
  category: main
  optional: false
- name: torchvision
  version: 0.29.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://torchvision/torchvision-0.29.2-py3-none-manylinux_2_28_x86_64.whl
  hash:
    sha256: 0875f7a23bd298813240f716c56df44ce72ddb45146589442a38edd0e1f59637
  category: main
  optional: false
- name: tqdm
  version: 4.70.2
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://tqdm/tqdm-4.70.2-py3-none-any.whl
  hash:
    sha256: 5420da0446299e28e4ffacbf567e78f76c304202c830ce2d8333284137ec592e
  category: main
  optional: false
- name: transformers
  version: 5.27.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://transformers/transformers-5.27.1-py3-none-any.whl
  hash:
    sha256: fa82934c056b7cbec8f5db14b2a9ed6ea80ca9e61594f35e434ce208ed5f3ca8
  category: main
  optional: false
- name: triton
  version: 3.9.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://triton/triton-3.9.0-cp312-abi3-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: 5e52ab4e2f1d64f0ac494c9aa723697b793f81a91c4cae4c36608ca0bc4267bf
  category: main
  optional: false
- name: truststore
  version: 0.10.5
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://truststore/truststore-0.10.5-py3-none-any.whl
  hash:
    sha256: 9aaaedaefaf06d8b206278cf8b5012bc897f485a874503501e12d776df78951c
  category: main
  optional: false
- name: typer
  version: 0.29.5
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://typer/typer-0.29.5-py3-none-any.whl
  hash:
    sha256: 4faa8363dddaf3637e17aa3c172ae6d8e036da07cf8956d405e9acaff78d737b
  category: main
  optional: false
- name: typing-extensions
  version: 4.16.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://typing-extensions/typing_extensions-4.16.0-py3-none-any.whl
  hash:
    sha256: 481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8
  category: main
  optional: false
- name: typing-inspection
  version: 0.4.5
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://typing-inspection/typing_inspection-0.4.5-py3-none-any.whl
  hash:
    sha256: bc210535442b39e1bf2805e0c7a17dfd6a4ace760c84c7f7d16245d23a6b1c39
  category: main
  optional: false
- name: tzdata
  version: '2026.6'
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://tzdata/tzdata-2026.6-py2.py3-none-any.whl
  hash:
    sha256: 0a10eec6e13ef16b627fabed9a5f2ba61a62b1c67f327305f4e7e412a70b4aec
  category: main
  optional: false
- name: urllib3
  version: 2.8.1
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://urllib3/urllib3-2.8.1-py3-none-any.whl
  hash:
    sha256: 12e17a1ecf5a4b92c85b50e43c624b039033bf0ffadb98f77cd8e53fa57b0435
  category: main
  optional: false
- name: wandb
  version: 0.32.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://wandb/wandb-0.32.0-py3-none-manylinux_2_28_x86_64.whl
  hash:
    sha256: 31281bd8b50c07425dae65c7ca8fc9c222cea8bbd436b60701d7514b2fb6fc83
  category: main
  optional: false
- name: xxhash
  version: 4.1.0
  manager: pip
  platform: linux-64
  dependencies: {}
  url: envkit-pypi://xxhash/xxhash-4.1.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl
  hash:
    sha256: 34b86625dc36b54403b525e1d7b74a64343d9b65cee6e94872c6bd70722267ac
  category: main
  optional: false
