/* Keeps the runtime's code in one piece, so that it can tell its own addresses from the program's. */
SECTIONS
{
	.text : {
		HIDDEN(baton_text_begin = .);
		*(.text .text.*)
		HIDDEN(baton_text_end = .);
	}

	/* Whole pages, which can be replaced by shared ones: see children/sharing.h. */
	.data.baton_run_wide : ALIGN(4096) {
		HIDDEN(baton_run_wide_begin = .);
		*(.baton_run_wide)
		. = ALIGN(4096);
		HIDDEN(baton_run_wide_end = .);
	}
}
