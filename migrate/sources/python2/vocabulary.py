"""The names that Python 3 changed."""

BUILTINS = {
    "xrange": "range", "unicode": "str", "basestring": "str", "long": "int", "unichr": "chr", "raw_input": "input",
    "StandardError": "Exception", "reduce": "functools.reduce", "reload": "importlib.reload", "intern": "sys.intern",
}  # fmt: skip
MODULES = {
    "cPickle": "pickle", "Queue": "queue", "ConfigParser": "configparser", "__builtin__": "builtins",
    "copy_reg": "copyreg", "SocketServer": "socketserver", "Tkinter": "tkinter", "StringIO": "io", "cStringIO": "io",
    "commands": "subprocess", "httplib": "http.client", "HTMLParser": "html.parser", "urlparse": "urllib.parse",
    "urllib2": "urllib.request", "BaseHTTPServer": "http.server", "SimpleHTTPServer": "http.server",
}  # fmt: skip
MEMBERS = {
    "itertools.izip": "zip", "itertools.imap": "map", "itertools.ifilter": "filter",
    "itertools.izip_longest": "itertools.zip_longest", "itertools.ifilterfalse": "itertools.filterfalse",
    "sys.maxint": "sys.maxsize", "os.getcwdu": "os.getcwd", "string.letters": "string.ascii_letters",
    "string.lowercase": "string.ascii_lowercase", "string.uppercase": "string.ascii_uppercase",
    **{f"urllib.{name}": f"urllib.request.{name}" for name in ("urlopen", "urlretrieve", "URLopener", "FancyURLopener")},
    **{f"urllib.{name}": f"urllib.parse.{name}" for name in ("quote", "quote_plus", "unquote", "urlencode")},
}  # fmt: skip
DICT_METHODS = {
    "iteritems": "items", "iterkeys": "keys", "itervalues": "values",
    "viewitems": "items", "viewkeys": "keys", "viewvalues": "values",
}  # fmt: skip
SPECIAL_METHODS = {
    "next": "__next__", "__nonzero__": "__bool__", "__div__": "__truediv__", "__rdiv__": "__rtruediv__",
    "__idiv__": "__itruediv__",
}  # fmt: skip
