"""What one URL may cost. Each limit is well above what real sites need."""

MIB = 1024 * 1024

PARSED_BYTES = 64 * MIB
TAGS = 2_000_000
REFERENCES = 250_000
GUESSES = 50_000  # the names that are taken from one script
# After so many wrong guesses of one sort, and no right one, the rest are not tried.
WRONG_GUESSES = 40
SRCDOC_NESTING = 8
PARSE_SECONDS = 60
# Neo4j cannot index a longer value.
URL_LENGTH = 8_000
REDIRECTS = 20
# A download is a bomb once it is past both of these.
UNPACKED_BYTES = 256 * MIB
UNPACK_RATIO = 100
# A response of no declared length is a live stream once it is past any of these.
UNDECLARED_BYTES = 16_384 * MIB
UNDECLARED_IMAGE_BYTES = 256 * MIB
TRICKLE_SECONDS = 120
TRICKLE_BYTES_A_SECOND = 64 * 1024
RETRY_AFTER_SECONDS = 900
