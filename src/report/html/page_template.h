// web/page.html with its styles and scripts, in two halves. embed.py writes them at build time.
#pragma once

extern const char page_before_data[], page_after_data[];
