# The libraries that the jobs need. The core itself is loaded from where Tensift is installed.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11,<3.14
  - anndata >=0.11
  - h5py >=3.11
  - jinja2 >=3.1
  - matplotlib-base >=3.9
  - msgspec >=0.19
  - numba >=0.61
  - numpy >=2.0
  - pandas >=2.2
  - pyarrow >=17
  - python-calamine >=0.3
  - python-isal >=1.6
  - pyyaml >=6
  - requests >=2.32
  - scikit-learn >=1.6
  - scipy >=1.14
  - threadpoolctl >=3.5
  - tqdm >=4.66
  - pip
  - pip:
      - cooler >=0.10.3
      - hictkpy >=1.3,!=1.4.0
      - clevercsv >=0.8
