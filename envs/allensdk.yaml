# allensdk needs an old numpy, so it cannot share Tensift's environment.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - allensdk==2.16.2
      - pynwb==2.8.3
      - hdmf==3.14.6 # with a newer one, allensdk imports but cannot read
      - pyarrow<18 # writes the spikes as Parquet
      - setuptools<81
      - statsmodels<0.15
