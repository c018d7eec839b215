"""What a model does with whole texts: encode them, search them, and learn new words from them."""
