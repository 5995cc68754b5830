# For `sed -E`: turns CUDA's launches into calls of include/cuda_runtime.h, and keeps the lines.
# Some editors write a space within the chevrons, which nvcc accepts.
s/([[:alnum:]_]+) *<< ?</stand_in_chevrons("\1", \1, /g
s/>> ?>/)/g
