# cmake -D from=FILE -D to=FILE -P embed.cmake writes a file's bytes as the contents of a C array.
file(READ ${from} bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
file(WRITE ${to} "${bytes}\n")
