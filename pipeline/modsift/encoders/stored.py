"""The name under which models/graph/lgc.py imports the encoder."""

from modsift.encoders.encoder import Encoder

StoredEncoder = Encoder
