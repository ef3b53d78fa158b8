"""Says what a program accepts without reading its help: from its completions, or from its live parser."""
