# For `sed -E`: turns CUDA's launches into calls of include/cuda_runtime.h, and keeps the lines.
s/([[:alnum:]_]+) *<<</stand_in_chevrons("\1", \1, /g
s/>>>/)/g
