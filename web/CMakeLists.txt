# esbuild only strips the types and bundles. `./dev lint` checks them, so building needs no Node.js.
find_program(BATON_ESBUILD esbuild REQUIRED)

file(GLOB web_sources CONFIGURE_DEPENDS src/*.ts src/*.css)
add_custom_command(OUTPUT page.js page.css
    COMMAND ${BATON_ESBUILD} ${CMAKE_CURRENT_SOURCE_DIR}/src/page.ts ${CMAKE_CURRENT_SOURCE_DIR}/src/page.css
            --bundle --minify --target=es2020 --log-level=warning --outdir=${CMAKE_CURRENT_BINARY_DIR}
    DEPENDS ${web_sources}
    VERBATIM)
add_custom_target(baton_web DEPENDS page.js page.css)
