# Written by envkit. Do not edit. Install with: envkit create --target m1
version: 1
metadata:
  content_hash:
    osx-arm64: 0403344d6b6e6579183b9d8e18e732f7770e24de086ba58c52eba92507e91adb
  channels:
  - url: conda-forge
    used_env_vars: []
  platforms:
  - osx-arm64
  sources:
  - ../environment.yml
  custom_metadata:
    created_by: envkit
    envkit_format: '1'
    envkit_digest: 0403344d6b6e6579183b9d8e18e732f7770e24de086ba58c52eba92507e91adb
    envkit_target: '{"accelerator": "mps", "base": "m1", "channel": "stable", "macos": "15.0", "name": "m1", "platform": "osx-arm64"}'
    envkit_asked: '{"channels": ["conda-forge"], "conda": ["python 3.12.*"], "pip": ["accelerate", "datasets", "torch", "torchvision", "tqdm", "transformers", "wandb"], "settings": ["portable"]}'
    envkit_torch: '{"held_back": null, "index": null, "reason": "PyPI''s wheel for osx-arm64 has MPS", "source": "pypi", "variant": "cpu", "version": "2.16.0"}'
    envkit_needs: '{"macos": "15.0"}'
    envkit_miniforge: '{"sha256": "d70bfa2e97afcda96927c9b9ca0e2316cb7750e4ce651c94388267cbe9588711", "url": "https://github.com/conda-forge/miniforge/releases/download/26.7.2-0/Miniforge3-26.7.2-0-MacOSX-arm64.sh", "version": "26.7.2-0"}'
    envkit_variables: '{"PYTHONNOUSERSITE": "1", "PYTORCH_ENABLE_MPS_FALLBACK": "1"}'
package:
- name: bzip2
  version: 1.0.8
  manager: conda
  platform: osx-arm64
  dependencies: {}
  url: envkit-conda://conda-forge/osx-arm64/bzip2-1.0.8-hd037594_9.conda
  hash:
    md5: 620b85a3f45526a8bc4d23fd78fc22f0
    sha256: 540fe54be35fac0c17feefbdc3e29725cce05d7367ffedfaaa1bdda234b019df
  category: main
  optional: false
- name: ca-certificates
  version: 2026.10.18
  manager: conda
  platform: osx-arm64
  dependencies: {}
  url: envkit-conda://conda-forge/noarch/ca-certificates-2026.10.18-hbd8a1cb_0.conda
  hash:
    md5: f9f6a9cf041f31438b034dac016e6429
    sha256: d65aa0c8990f34e1e86e6b505c8a149fea6cfbfcccef087a77c0bcb0b4fbe159
  category: main
  optional: false
- name: libexpat
  version: 2.7.5
  manager: conda
  platform: osx-arm64
  dependencies: {}
  url: envkit-conda://conda-forge/osx-arm64/libexpat-2.7.5-hf6b4638_0.conda
  hash:
    md5: a32123f93e168eaa4080d87b0fb5da8a
    sha256: 06780dec91dd25770c8cf01e158e1062fbf7c576b1406427475ce69a8af75b7e
  category: main
  optional: false
- name: libffi
  version: 3.5.2
  manager: conda
  platform: osx-arm64
  dependencies: {}
  url: envkit-conda://conda-forge/osx-arm64/libffi-3.5.2-hcf2aa1b_0.conda
  hash:
    md5: 43c04d9cb46ef176bb2a4c77e324d599
    sha256: 6686a26466a527585e6a75cc2a242bf4a3d97d6d6c86424a441677917f28bec7
  category: main
  optional: false
- name: liblzma
  version: 5.8.3
  manager: conda
  platform: osx-arm64
  dependencies: {}
  url: envkit-conda://conda-forge/osx-arm64/liblzma-5.8.3-h8088a28_0.conda
  hash:
    md5: b1fd823b5ae54fbec272cea0811bd8a9
    sha256: 34878d87275c298f1a732c6806349125cebbf340d24c6c23727268184bba051e
  category: main
  optional: false
- name: libsqlite
  version: 3.53.0
  manager: conda
  platform: osx-arm64
  dependencies:
    libzlib: '>=1.3.2,<2.0a0'
  url: envkit-conda://conda-forge/osx-arm64/libsqlite-3.53.0-h1b79a29_0.conda
  hash:
    md5: 8423c008105df35485e184066cad4566
    sha256: 1a9d1e3e18dbb0b87cff3b40c3e42703730d7ac7ee9b9322c2682196a81ba0c3
  category: main
  optional: false
- name: libzlib
  version: 1.3.2
  manager: conda
  platform: osx-arm64
  dependencies: {}
  url: envkit-conda://conda-forge/osx-arm64/libzlib-1.3.2-h8088a28_2.conda
  hash:
    md5: bc5a5721b6439f2f62a84f2548136082
    sha256: 361415a698514b19a852f5d1123c5da746d4642139904156ddfca7c922d23a05
  category: main
  optional: false
- name: ncurses
  version: '6.5'
  manager: conda
  platform: osx-arm64
  dependencies: {}
  url: envkit-conda://conda-forge/osx-arm64/ncurses-6.5-h5e97a16_3.conda
  hash:
    md5: 068d497125e4bf8a66bf707254fff5ae
    sha256: 2827ada40e8d9ca69a153a45f7fd14f32b2ead7045d3bbb5d10964898fe65733
  category: main
  optional: false
- name: openssl
  version: 3.6.2
  manager: conda
  platform: osx-arm64
  dependencies:
    ca-certificates: ''
  url: envkit-conda://conda-forge/osx-arm64/openssl-3.6.2-hd24854e_0.conda
  hash:
    md5: 25dcccd4f80f1638428613e0d7c9b4e1
    sha256: c91bf510c130a1ea1b6ff023e28bac0ccaef869446acd805e2016f69ebdc49ea
  category: main
  optional: false
- name: packaging
  version: '26.3'
  manager: conda
  platform: osx-arm64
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
  platform: osx-arm64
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
  platform: osx-arm64
  dependencies:
    bzip2: '>=1.0.8,<2.0a0'
    libexpat: '>=2.7.4,<3.0a0'
    libffi: '>=3.5.2,<3.6.0a0'
    liblzma: '>=5.8.2,<6.0a0'
    libsqlite: '>=3.51.2,<4.0a0'
    libzlib: '>=1.3.1,<2.0a0'
    ncurses: '>=6.5,<7.0a0'
    openssl: '>=3.5.5,<4.0a0'
    readline: '>=8.3,<9.0a0'
    tk: '>=8.6.13,<8.7.0a0'
    tzdata: ''
  url: envkit-conda://conda-forge/osx-arm64/python-3.12.13-h8561d8f_0_cpython.conda
  hash:
    md5: 8e7608172fa4d1b90de9a745c2fd2b81
    sha256: e658e647a4a15981573d6018928dec2c448b10c77c557c29872043ff23c0eb6a
  category: main
  optional: false
- name: readline
  version: '8.3'
  manager: conda
  platform: osx-arm64
  dependencies:
    ncurses: '>=6.5,<7.0a0'
  url: envkit-conda://conda-forge/osx-arm64/readline-8.3-h46df422_0.conda
  hash:
    md5: f8381319127120ce51e081dce4865cf4
    sha256: a77010528efb4b548ac2a4484eaf7e1c3907f2aec86123ed9c5212ae44502477
  category: main
  optional: false
- name: setuptools
  version: 84.0.0
  manager: conda
  platform: osx-arm64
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
  platform: osx-arm64
  dependencies:
    libzlib: '>=1.3.1,<2.0a0'
  url: envkit-conda://conda-forge/osx-arm64/tk-8.6.13-h010d191_3.conda
  hash:
    md5: a9d86bc62f39b94c4661716624eb21b0
    sha256: 799cab4b6cde62f91f750149995d149bc9db525ec12595e8a1d91b9317f038b3
  category: main
  optional: false
- name: tzdata
  version: 2026c
  manager: conda
  platform: osx-arm64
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
  platform: osx-arm64
  dependencies:
    packaging: '>=24.0'
    python: '>=3.10'
  url: envkit-conda://conda-forge/noarch/wheel-0.48.0-pyhd8ed1ab_0.conda
  hash:
    md5: 9a2124517bfd5d792e0f7b86eefdfeb8
    sha256: ba64b29b6d418024cb565081a1799262cb2780d2534ff4c14f76aa858c4286cd
  category: main
  optional: false
- name: accelerate
  version: 1.16.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://accelerate/accelerate-1.16.0-py3-none-any.whl
  hash:
    sha256: 180885b6d7b05a19dc2dd6f722c5ce930f615e81e9e5f79d3ca910ddb9e6859e
  category: main
  optional: false
- name: annotated-doc
  version: 0.0.7
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://annotated-doc/annotated_doc-0.0.7-py3-none-any.whl
  hash:
    sha256: 6bc31bbbec6dfaaedc1676dbc11dbda96fe22a2b5c400e9ebad113fec44a9dc6
  category: main
  optional: false
- name: annotated-types
  version: 0.8.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://annotated-types/annotated_types-0.8.0-py3-none-any.whl
  hash:
    sha256: f072f4d804ea359e4eaf198b1af7a8b0943881a87f31bb764f8bf219bb9419e0
  category: main
  optional: false
- name: anyio
  version: 4.16.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://anyio/anyio-4.16.0-py3-none-any.whl
  hash:
    sha256: c66ae634e0b8228396b801741beb3294326d4b6102f7bba4041c0dfb58c29026
  category: main
  optional: false
- name: certifi
  version: 2026.10.19.post1
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://certifi/certifi-2026.10.19.post1-py3-none-any.whl
  hash:
    sha256: 1324c476b4811eff41a8bc2122cd0bbd4d9c7234c725446d99ab1612b3a7fdd2
  category: main
  optional: false
- name: charset-normalizer
  version: 3.5.3
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://charset-normalizer/charset_normalizer-3.5.3-cp312-cp312-macosx_10_13_universal2.whl
  hash:
    sha256: 92bf85ecec3ad6374ae50d870bd1deb34de12bc1158b5fd09036d4c435c6f58c
  category: main
  optional: false
- name: click
  version: 8.5.1
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://click/click-8.5.1-py3-none-any.whl
  hash:
    sha256: 8bb5376d2006950386f8c6427613334a2acadc5f559cb80e638d00b4df957e37
  category: main
  optional: false
- name: cwevals
  version: 0.0.1b3
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://cwevals/cwevals-0.0.1b3-py3-none-any.whl
  hash:
    sha256: 3ff43ebab38a553877da8951305924a39a6f30809aae7f567de9ed1104d7ef15
  category: main
  optional: false
- name: datasets
  version: 5.2.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://datasets/datasets-5.2.0-py3-none-any.whl
  hash:
    sha256: 4be9e2882caaf5db13eadc39e93f3da2a995187b99acebac1595bf6c58dfa927
  category: main
  optional: false
- name: dill
  version: 0.4.1
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://dill/dill-0.4.1-py3-none-any.whl
  hash:
    sha256: 1e1ce33e978ae97fcfcff5638477032b801c46c7c65cf717f95fbc2248f79a9d
  category: main
  optional: false
- name: distro
  version: 1.9.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://distro/distro-1.9.0-py3-none-any.whl
  hash:
    sha256: 7bffd925d65168f85027d8da9af6bddab658135b840670a223589bc0c8ef02b2
  category: main
  optional: false
- name: filelock
  version: 4.7.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://filelock/filelock-4.7.0-py3-none-any.whl
  hash:
    sha256: 4683ff145006a0a568ae9ebcacedab5b7c36974ff1852beb8d24eb543b68769b
  category: main
  optional: false
- name: fsspec
  version: 2026.9.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://fsspec/fsspec-2026.9.0-py3-none-any.whl
  hash:
    sha256: 8dd6e646e99ea382bd85f97a45e6b526a442d79423a7dc673f1e2756d05fcb5f
  category: main
  optional: false
- name: h11
  version: 0.16.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://h11/h11-0.16.0-py3-none-any.whl
  hash:
    sha256: 63cf8bbe7522de3bf65932fda1d9c2772064ffb3dae62d55932da54b31cb6c86
  category: main
  optional: false
- name: hf-xet
  version: 1.8.2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://hf-xet/hf_xet-1.8.2-cp38-abi3-macosx_11_0_arm64.whl
  hash:
    sha256: 64917f32e5e92494afec745d5cdaddf0cd9a3dbb7939eeb1b223c5a5e108457e
  category: main
  optional: false
- name: httpcore
  version: 1.0.9
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://httpcore/httpcore-1.0.9-py3-none-any.whl
  hash:
    sha256: 2d400746a40668fc9dec9810239072b40b4484b640a8c38fd654a024c7a1bf55
  category: main
  optional: false
- name: httpcore2
  version: 2.18.2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://httpcore2/httpcore2-2.18.2-py3-none-any.whl
  hash:
    sha256: cd1679a427a9ae15145b8c5489d38f1a2e3eaf800c6172ad5047c4eb0fececf9
  category: main
  optional: false
- name: httpx
  version: 0.29.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://httpx/httpx-0.29.0-py3-none-any.whl
  hash:
    sha256: 6734dcf742ced6e8018e45d3f9f7728975b6b3e1085a24f3e2c056069d858bd1
  category: main
  optional: false
- name: httpx2
  version: 2.18.2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://httpx2/httpx2-2.18.2-py3-none-any.whl
  hash:
    sha256: fd5a5442460e9ee9ca8c20cb8a804353a6405b53ede0deb63eecc530e357acc9
  category: main
  optional: false
- name: huggingface-hub
  version: 2.8.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://huggingface-hub/huggingface_hub-2.8.0-py3-none-any.whl
  hash:
    sha256: e70940e7dda7b2c49d5bfe521d380501322ba9b96c33745318ffd902793c5ad6
  category: main
  optional: false
- name: idna
  version: '3.22'
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://idna/idna-3.22-py3-none-any.whl
  hash:
    sha256: 31a31af1332d71003834bba75d6ace36b5c68932a27e803d745d3fb0e78988e4
  category: main
  optional: false
- name: jinja2
  version: 3.1.6
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://jinja2/jinja2-3.1.6-py3-none-any.whl
  hash:
    sha256: 85ece4451f492d0c13c5dd7c13a64681a86afae63a5f347908daf103ce6d2f67
  category: main
  optional: false
- name: kernels
  version: 0.19.3
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://kernels/kernels-0.19.3-cp310-abi3-macosx_11_0_arm64.whl
  hash:
    sha256: 8f2bcbc0bae608f8b768fbccf95c5ecdb083c13fc5146a83d3df6f2a08048b38
  category: main
  optional: false
- name: markdown-it-py
  version: 4.4.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://markdown-it-py/markdown_it_py-4.4.0-py3-none-any.whl
  hash:
    sha256: 54aabf22be5c222fb6267aa11bed4c616658c7cee1ba0dc9bd87a1e3258395ad
  category: main
  optional: false
- name: markupsafe
  version: 3.0.4
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://markupsafe/markupsafe-3.0.4-cp312-cp312-macosx_11_0_arm64.whl
  hash:
    sha256: 0930db9bdc62d22944e10b066448bb65dc9abe9112880c7cab8da54db4284d5f
  category: main
  optional: false
- name: mdurl
  version: 0.1.2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://mdurl/mdurl-0.1.2-py3-none-any.whl
  hash:
    sha256: 84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8
  category: main
  optional: false
- name: mpmath
  version: 1.3.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://mpmath/mpmath-1.3.0-py3-none-any.whl
  hash:
    sha256: a0b2b9fe80bbcd81a6647ff13108738cfb482d481d826cc0e02f5b35e5c88d2c
  category: main
  optional: false
- name: multiprocess
  version: 0.70.19
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://multiprocess/multiprocess-0.70.19-py312-none-any.whl
  hash:
    sha256: 3a56c0e85dd5025161bac5ce138dcac1e49174c7d8e74596537e729fd5c53c28
  category: main
  optional: false
- name: networkx
  version: '3.7'
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://networkx/networkx-3.7-py3-none-any.whl
  hash:
    sha256: e3fd2c13a7814cee3746340d8d7f8598a67f16a58bf47fb7f8793fab6efca1b0
  category: main
  optional: false
- name: numpy
  version: 2.5.5
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://numpy/numpy-2.5.5-cp312-cp312-macosx_14_0_arm64.whl
  hash:
    sha256: a3856a97e48ed8371c680fb04120b99fbcc29f2076ebe6dc3deb34f77947c5ca
  category: main
  optional: false
- name: opentelemetry-api
  version: 1.46.2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://opentelemetry-api/opentelemetry_api-1.46.2-py3-none-any.whl
  hash:
    sha256: fabde235081afc2c5a5203d5df75e15297720295c423a6258ac729b60d6ac15e
  category: main
  optional: false
- name: opentelemetry-exporter-otlp-proto-common
  version: 1.46.2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://opentelemetry-exporter-otlp-proto-common/opentelemetry_exporter_otlp_proto_common-1.46.2-py3-none-any.whl
  hash:
    sha256: 7015dd787cf1bd9ae1fe6f3b4069162f080ecb3e13b487357d1fad8e6e3d552d
  category: main
  optional: false
- name: opentelemetry-proto
  version: 1.46.2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://opentelemetry-proto/opentelemetry_proto-1.46.2-py3-none-any.whl
  hash:
    sha256: 541730434c7e286b36add8f6cb9ec999e5ba9d005486e2542d5abe6cab540872
  category: main
  optional: false
- name: opentelemetry-sdk
  version: 1.46.2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://opentelemetry-sdk/opentelemetry_sdk-1.46.2-py3-none-any.whl
  hash:
    sha256: 97eb8db96090b74ef5532ffff5fa3af44ab2ff1bdf5406dca74940b499860af6
  category: main
  optional: false
- name: opentelemetry-semantic-conventions
  version: 0.67b2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://opentelemetry-semantic-conventions/opentelemetry_semantic_conventions-0.67b2-py3-none-any.whl
  hash:
    sha256: aae493a3c8c5947a905bc4ed4983b2a38d149f312e5cf43098bb697abcb3d8c5
  category: main
  optional: false
- name: pandas
  version: 3.1.2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://pandas/pandas-3.1.2-cp312-cp312-macosx_11_0_arm64.whl
  hash:
    sha256: 88f565b046befa51b6729a4c1e919302209cf4026ef0414264f01514842b0984
  category: main
  optional: false
- name: pillow
  version: 13.0.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://pillow/pillow-13.0.0-cp312-cp312-macosx_11_0_arm64.whl
  hash:
    sha256: fc481f742ccda20e9ed760b8f978dff50f2a4e9bc253ac167fb0a05b0783ef52
  category: main
  optional: false
- name: platformdirs
  version: 4.16.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://platformdirs/platformdirs-4.16.0-py3-none-any.whl
  hash:
    sha256: b1e850499b77dd0c1d949a34c72f54efa964c59e66eb94bcc9ea05ceeb33dc18
  category: main
  optional: false
- name: protobuf
  version: 7.37.1
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://protobuf/protobuf-7.37.1-cp310-abi3-macosx_10_9_universal2.whl
  hash:
    sha256: e68478a816f168492354ee05fea56fd114ecf3d19014a9e8bd2afb15ecb82713
  category: main
  optional: false
- name: psutil
  version: 7.2.2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://psutil/psutil-7.2.2-cp36-abi3-macosx_11_0_arm64.whl
  hash:
    sha256: 1a7b04c10f32cc88ab39cbf606e117fd74721c831c98a27dc04578deb0c16979
  category: main
  optional: false
- name: pyarrow
  version: 27.0.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://pyarrow/pyarrow-27.0.0-cp312-cp312-macosx_12_0_arm64.whl
  hash:
    sha256: 27d86f60b8cbeff852a6f5715cf36e94072017877940cb2246323e6356961fef
  category: main
  optional: false
- name: pydantic
  version: 2.14.4
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://pydantic/pydantic-2.14.4-py3-none-any.whl
  hash:
    sha256: 653a2ad9f6d8858529c77c72717d0ea991d6c6837fe683246b2f4b2bbfc3fadc
  category: main
  optional: false
- name: pydantic-core
  version: 2.50.5
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://pydantic-core/pydantic_core-2.50.5-cp312-cp312-macosx_11_0_arm64.whl
  hash:
    sha256: a9bcf23628860d5a90cacdc188ee3b7d0547a38eb985214f03e7002a6ca0e558
  category: main
  optional: false
- name: pygments
  version: 2.21.1
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://pygments/pygments-2.21.1-py3-none-any.whl
  hash:
    sha256: 25abec17e464ad42ce80606a0f2f9d9097c59868e168ec41f28620c1d74f15e6
  category: main
  optional: false
- name: python-dateutil
  version: 4.0.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://python-dateutil/python_dateutil-4.0.0-py3-none-any.whl
  hash:
    sha256: a5e246f79eb80475e691bf93862cead98decd8a498cf53ba0516fcdc0f50dc1c
  category: main
  optional: false
- name: pyyaml
  version: 6.0.5
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://pyyaml/pyyaml-6.0.5-cp312-cp312-macosx_11_0_arm64.whl
  hash:
    sha256: 33484b3c959ab405a3b120f664b0d8eb6aeae302b4e3fe3eab0e558d9eac7b5c
  category: main
  optional: false
- name: regex
  version: 2026.12.23
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://regex/regex-2026.12.23-cp312-cp312-macosx_11_0_arm64.whl
  hash:
    sha256: 200e3fef83952c3ca9016a7253cfa5347ce284b6735abaa923ae08cd02cd81fe
  category: main
  optional: false
- name: requests
  version: 2.34.2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://requests/requests-2.34.2-py3-none-any.whl
  hash:
    sha256: 2a0d60c172f83ac6ab31e4554906c0f3b3588d37b5cb939b1c061f4907e278e0
  category: main
  optional: false
- name: rich
  version: 15.0.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://rich/rich-15.0.0-py3-none-any.whl
  hash:
    sha256: 33bd4ef74232fb73fe9279a257718407f169c09b78a87ad3d296f548e27de0bb
  category: main
  optional: false
- name: safetensors
  version: 0.8.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://safetensors/safetensors-0.8.0-cp310-abi3-macosx_11_0_arm64.whl
  hash:
    sha256: c80201d22cbf405b80647a60ada77bba06c8fba2da2743ba1e89cdcc39a81f25
  category: main
  optional: false
- name: shellingham
  version: 1.5.4
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://shellingham/shellingham-1.5.4-py2.py3-none-any.whl
  hash:
    sha256: 7ecfff8f2fd72616f7481040475a65b2bf8af90a56c89140852d1120324e8686
  category: main
  optional: false
- name: sniffio
  version: 1.3.1
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://sniffio/sniffio-1.3.1-py3-none-any.whl
  hash:
    sha256: 2f6da418d1f1e0fddd844478f41680e794e6051915791a034ff65e5f100525a2
  category: main
  optional: false
- name: sympy
  version: 1.14.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://sympy/sympy-1.14.0-py3-none-any.whl
  hash:
    sha256: e091cc3e99d2141a0ba2847328f5479b05d94a6635cb96148ccb3f34671bd8f5
  category: main
  optional: false
- name: tokenizers
  version: 0.23.3
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://tokenizers/tokenizers-0.23.3-cp310-abi3-macosx_11_0_arm64.whl
  hash:
    sha256: 68649e97d5b43c44c031d8d848874a6eecae8f8fe40ea989aa777a5a83aca716
  category: main
  optional: false
- name: tomlkit
  version: 0.15.3
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://tomlkit/tomlkit-0.15.3-py3-none-any.whl
  hash:
    sha256: a83ce6de3b648e68dd9b50aabadad749ba823eb58b1d026f3c0a283c4767a9c1
  category: main
  optional: false
- name: torch
  version: 2.16.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://torch/torch-2.16.0-cp312-cp312-macosx_14_0_arm64.whl
  hash:
    sha256: c37a42e09e3cf742c4c17f7dd55bee2165025c4bc57162112e200f9dfa3f5af2
  category: main
  optional: false
- name: torchvision
  version: 0.29.2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://torchvision/torchvision-0.29.2-py3-none-macosx_14_0_arm64.whl
  hash:
    sha256: d412494ff011f24c884a3cffd33eba1cb45a0299d4e26c1e175113f9d3b3ebc7
  category: main
  optional: false
- name: tqdm
  version: 4.70.2
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://tqdm/tqdm-4.70.2-py3-none-any.whl
  hash:
    sha256: 5420da0446299e28e4ffacbf567e78f76c304202c830ce2d8333284137ec592e
  category: main
  optional: false
- name: transformers
  version: 5.27.1
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://transformers/transformers-5.27.1-py3-none-any.whl
  hash:
    sha256: fa82934c056b7cbec8f5db14b2a9ed6ea80ca9e61594f35e434ce208ed5f3ca8
  category: main
  optional: false
- name: truststore
  version: 0.10.5
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://truststore/truststore-0.10.5-py3-none-any.whl
  hash:
    sha256: 9aaaedaefaf06d8b206278cf8b5012bc897f485a874503501e12d776df78951c
  category: main
  optional: false
- name: typer
  version: 0.29.5
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://typer/typer-0.29.5-py3-none-any.whl
  hash:
    sha256: 4faa8363dddaf3637e17aa3c172ae6d8e036da07cf8956d405e9acaff78d737b
  category: main
  optional: false
- name: typing-extensions
  version: 4.16.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://typing-extensions/typing_extensions-4.16.0-py3-none-any.whl
  hash:
    sha256: 481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8
  category: main
  optional: false
- name: typing-inspection
  version: 0.4.5
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://typing-inspection/typing_inspection-0.4.5-py3-none-any.whl
  hash:
    sha256: bc210535442b39e1bf2805e0c7a17dfd6a4ace760c84c7f7d16245d23a6b1c39
  category: main
  optional: false
- name: tzdata
  version: '2026.6'
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://tzdata/tzdata-2026.6-py2.py3-none-any.whl
  hash:
    sha256: 0a10eec6e13ef16b627fabed9a5f2ba61a62b1c67f327305f4e7e412a70b4aec
  category: main
  optional: false
- name: urllib3
  version: 2.8.1
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://urllib3/urllib3-2.8.1-py3-none-any.whl
  hash:
    sha256: 12e17a1ecf5a4b92c85b50e43c624b039033bf0ffadb98f77cd8e53fa57b0435
  category: main
  optional: false
- name: wandb
  version: 0.32.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://wandb/wandb-0.32.0-py3-none-macosx_13_0_arm64.whl
  hash:
    sha256: b6297f1ab83b347da9fe0be710f1452ad79286617554653ae72d63bba4675b8c
  category: main
  optional: false
- name: xxhash
  version: 4.1.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://xxhash/xxhash-4.1.0-cp312-cp312-macosx_11_0_arm64.whl
  hash:
    sha256: 163e47667ae6449ddbcb58aff4b9a32e937473cdca927fe74e0685919b226d88
  category: main
  optional: false
