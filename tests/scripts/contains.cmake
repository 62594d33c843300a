# Fails unless the file PAGE holds the whole of the file SNIPPET.
file(READ ${PAGE} page)
file(READ ${SNIPPET} snippet)
string(FIND "${page}" "${snippet}" position)
if(position EQUAL -1)
  message(FATAL_ERROR "${PAGE} does not hold ${SNIPPET} as it stands")
endif()
