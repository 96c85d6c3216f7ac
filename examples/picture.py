"""Draw the first finding about Trafford: python examples/picture.py FILE"""

import sys
from pathlib import Path

import spada

result = spada.mine(Path(__file__).parent / "trafford" / "study.spada")
result.export(result.findings.id.iloc[0], sys.argv[1], overwrite=True)
