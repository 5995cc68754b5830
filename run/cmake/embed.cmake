# A script: writes the files named in LIST, which lie in FOLDER, to OUTPUT as a C table.

file(READ ${LIST} files)
string(STRIP "${files}" files)
set(arrays "")
set(rows "")
set(count 0)
foreach(file IN LISTS files)
  file(RELATIVE_PATH name ${FOLDER} ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "static const unsigned char file${count}[] = {${bytes}0};\n")
  string(APPEND rows "    {\"${name}\", (const char *)file${count}, sizeof file${count} - 1},\n")
  math(EXPR count "${count} + 1")
endforeach()

file(WRITE ${OUTPUT} "#include \"app/embedded.h\"\n\n${arrays}\n"
  "const hc_embedded_file hc_embedded_files[] = {\n${rows}    {NULL, NULL, 0}};\n")
