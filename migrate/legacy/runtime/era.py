"""The release being imitated. It is fixed for the life of the process, so rules are chosen at import."""

from ...release import Release
from .. import project

V03 = project.settings.release is Release.V0_3_1
V040 = project.settings.release is Release.V0_4_0
V041 = project.settings.release is Release.V0_4_1
V04 = not V03
TRACING = project.settings.trace is not None
