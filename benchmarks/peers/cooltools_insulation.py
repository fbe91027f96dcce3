"""Print cooltools' insulation table: cooltools_insulation.py COOLER WINDOW"""

import sys

import cooler
import cooltools

cooltools.insulation(cooler.Cooler(sys.argv[1]), [int(sys.argv[2])]).to_csv(sys.stdout, index=False)
