"""The distributed stereo coder (Section VII-A of the paper) and its stream format.

`pursuit` selects the atoms of one image, `encoder` fits them to a rate, and `stream` writes them. `decoder`
reconstructs the image; for a side stream it calls the `coset` or the `depth` scheme.
"""
