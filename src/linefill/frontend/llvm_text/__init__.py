"""All reading of LLVM's textual IR. llvmlite shows neither predicates nor metadata, so we read the text."""
