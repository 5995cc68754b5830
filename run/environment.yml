# Everything that building and testing need, without root:
#     conda env create -f run/environment.yml && conda activate halocline
name: halocline
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - binutils # c-compiler 2 does not provide `ar`
  - cmake>=3.21
  - ninja
  - openmpi
  - hdf5=*=mpi_openmpi*
  - jansson>=2.13
  - libhwloc>=2,<3
  # For the course, the tests, the plots and the importer only
  - cxx-compiler
  - cmocka
  - pytest
  - h5py
  - xarray
  - netcdf4
  - scipy
  - gsw
  - matplotlib-base
  - cdo
  - udunits2
  - pandoc
