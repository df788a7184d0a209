"""Control-flow graphs at statement level, with a reason on every edge."""

from exerscope_core.cfg.builder import build_cfg
from exerscope_core.cfg.cyclomatic import cyclomatic

__all__ = ["build_cfg", "cyclomatic"]
