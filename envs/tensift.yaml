# The libraries that the jobs need, as in pyproject.toml. The core is loaded from where it is installed.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - anndata>=0.14
      - clevercsv>=0.8
      - cooler>=0.12
      - h5py>=3.16
      - hictkpy>=1.4
      - isal>=1.9
      - jinja2>=3.1
      - matplotlib>=3.11
      - msgspec>=0.23
      - numba>=0.68
      - numpy>=2.5
      - pandas>=3.1
      - pillow>=13.1
      - pyarrow>=27.0
      - python-calamine>=0.12
      - pyyaml>=6.0
      - requests>=2.34
      - scikit-learn>=1.10
      - scipy>=1.18
      - threadpoolctl>=3.8
      - tqdm>=4.70
