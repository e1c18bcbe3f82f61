set(view ${CMAKE_CURRENT_SOURCE_DIR}/html/view)
cuwhy_embed(embedded cuwhy::render view_style ${view}.css)
cuwhy_embed(embedded cuwhy::render view_script ${view}.js)
cuwhy_component(render SOURCES ${embedded} LINKS dep::json)

# An HTML file's content security policy admits the one script with this digest.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${view}.js)
file(SHA256 ${view}.js digest)
set_source_files_properties(html/file.cpp PROPERTIES COMPILE_DEFINITIONS CUWHY_VIEW_SCRIPT_SHA256="${digest}")
