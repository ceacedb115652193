# Written by envkit. Do not edit. Install with: envkit create --target m1
version: 1
metadata:
  content_hash:
    osx-arm64: 28f424db9a4192c741ce7b7faeaea141ab45f90cf4e75ddd31698390d579badc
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
    envkit_digest: 28f424db9a4192c741ce7b7faeaea141ab45f90cf4e75ddd31698390d579badc
    envkit_target: '{"accelerator": "mps", "base": "m1", "channel": "stable", "macos": "15.0", "name": "m1", "platform": "osx-arm64"}'
    envkit_asked: '{"channels": ["conda-forge"], "conda": ["python <3.11"], "pip": ["torch==1.13.1", "torchvision"], "settings": ["portable"]}'
    envkit_torch: '{"held_back": "2.16.0 is out, but the manifest asks for torch==1.13.1", "index": null, "reason": "PyPI''s wheel for osx-arm64 has MPS", "source": "pypi", "variant": "cpu", "version": "1.13.1"}'
    envkit_needs: '{"macos": "12.3"}'
    envkit_miniforge: '{"sha256": "d70bfa2e97afcda96927c9b9ca0e2316cb7750e4ce651c94388267cbe9588711", "url": "https://github.com/conda-forge/miniforge/releases/download/26.7.2-0/Miniforge3-26.7.2-0-MacOSX-arm64.sh", "version": "26.7.2-0"}'
    envkit_variables: '{"PYTHONNOUSERSITE": "1", "PYTORCH_ENABLE_MPS_FALLBACK": "1"}'
    envkit_notes: '["numpy is held below 2: this torch was built for NumPy 1"]'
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
  version: 3.10.20
  manager: conda
  platform: osx-arm64
  dependencies:
    bzip2: '>=1.0.8,<2.0a0'
    libexpat: '>=2.7.4,<3.0a0'
    libffi: '>=3.4,<4.0a0'
    liblzma: '>=5.8.2,<6.0a0'
    libsqlite: '>=3.51.2,<4.0a0'
    libzlib: '>=1.3.1,<2.0a0'
    ncurses: '>=6.5,<7.0a0'
    openssl: '>=3.5.5,<4.0a0'
    readline: '>=8.3,<9.0a0'
    tk: '>=8.6.13,<8.7.0a0'
    tzdata: ''
  url: envkit-conda://conda-forge/osx-arm64/python-3.10.20-h1b19095_0_cpython.conda
  hash:
    md5: 55ec25b0d09379eb11c32dbe09ee28c4
    sha256: f0f6fcbb6cfdee5a6b9c03b5b94d2bbe737f3b17a618006c7685cc48992ae667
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
  url: envkit-pypi://charset-normalizer/charset_normalizer-3.5.3-cp310-cp310-macosx_10_9_universal2.whl
  hash:
    sha256: 885f202d6e4e2298bea9802ffc6d8c7dc45394199a8dd9e1492f05fe32dce311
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
- name: numpy
  version: 1.26.4
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://numpy/numpy-1.26.4-cp310-cp310-macosx_11_0_arm64.whl
  hash:
    sha256: 2e4ee3380d6de9c9ec04745830fd9e2eccb3e6cf790d39d7b98ffd19b0dd754a
  category: main
  optional: false
- name: pillow
  version: 12.3.0
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://pillow/pillow-12.3.0-cp310-cp310-macosx_11_0_arm64.whl
  hash:
    sha256: bcc33feacfaefce60c12fd500a277533bdc02b10a19f7f6d348763d8140bbba7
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
- name: torch
  version: 1.13.1
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://torch/torch-1.13.1-cp310-none-macosx_11_0_arm64.whl
  hash:
    sha256: 0122806b111b949d21fa1a5f9764d1fd2fcc4a47cb7f8ff914204fd4fc752ed5
  category: main
  optional: false
- name: torchvision
  version: 0.14.1
  manager: pip
  platform: osx-arm64
  dependencies: {}
  url: envkit-pypi://torchvision/torchvision-0.14.1-cp310-cp310-macosx_11_0_arm64.whl
  hash:
    sha256: 8d0766ea92affa7af248e327dd85f7c9cfdf51a57530b43212d4e1858548e9d7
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
