# For compartments and insulation. cooltools compiles from source, so it needs a C compiler.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11,<3.14
  - msgspec >=0.19
  - pyarrow >=17
  - python-isal >=1.6
  - threadpoolctl >=3.5
  - tqdm >=4.66
  - pip
  - pip:
      - cooltools >=0.7
