"""The settings that the spiders run with. Anything in `settings.py` or on the command line wins over them."""

from typing import Any

from scrapy.settings import BaseSettings
from scrapy.settings.default_settings import EXTENSIONS_BASE, FEED_EXPORTERS_BASE

from crawlproject import __version__
from crawlproject.policy import limits
lazy from crawlproject.fetch.cluster import use_cluster

_BOSTON_UNIVERSITIES = (
    "babson.edu bc.edu bentley.edu berklee.edu brandeis.edu bu.edu emerson.edu emmanuel.edu harvard.edu"
    " lesley.edu massart.edu mcphs.edu mit.edu mitadmissions.org neu.edu northeastern.edu olin.edu"
    " simmons.edu suffolk.edu tufts.edu umb.edu wellesley.edu wit.edu"
).split()

DEFAULTS: dict[str, Any] = {
    "START_URL": None,
    "ALLOW_PRIVATE_ADDRESSES": False,
    "OUTAGE_PATIENCE": 20,
    "BROWSER_PATH": None,
    "RENDER_TIMEOUT": 30,
    "IGNORED_PARAMS": (
        "utm_* fbclid gclid dclid gbraid wbraid msclkid yclid igshid mc_cid mc_eid _ga _gl _hsenc _hsmi"
        " phpsessid jsessionid aspsessionid* sessionid session_id cfid cftoken oscsid zenid replytocom"
    ).split(),
    "PRIORITY_RULES": [
        {"name": "graduate study", "priority": 1, "hosts": ["edu"], "keywords": ["graduate"]},
        {
            "name": "Boston admissions",
            "priority": 2,
            "hosts": _BOSTON_UNIVERSITIES,
            "keywords": ["admission", "admissions", "mitadmissions"],
        },
        {
            "name": "help and policy",
            "priority": 10,
            "keywords": [
                "help",
                "faq",
                "faqs",
                "policy",
                "policies",
                "privacy",
                "terms of use",
                "terms of service",
            ],
            # A page is not a help page for having the word somewhere in it.
            "where": ["url", "text", "title"],
        },
    ],
    "USER_AGENT": f"crawlproject/{__version__}",
    "DEFAULT_REQUEST_HEADERS": {},
    "CONCURRENT_REQUESTS": 256,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
    "DOWNLOAD_DELAY_JITTER": 0,
    "DOWNLOAD_TIMEOUT": 30,
    "DOWNLOAD_MAXSIZE": 0,
    # The dispatcher bounds the responses in memory, and does not wait for the garbage collector.
    "RESPONSE_MAX_ACTIVE_SIZE": 0,
    "RETRY_EXCEPTIONS": ["crawlproject.fetch.errors.NetworkError"],
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "LOG_FORMATTER": "crawlproject.logs.LogFormatter",
    "FEED_EXPORTERS_BASE": FEED_EXPORTERS_BASE
    | {
        "csv": "crawlproject.feeds.TextCsvExporter",
        "xml": "crawlproject.feeds.TextXmlExporter",
        "json": "crawlproject.feeds.TextJsonExporter",
    }
    | dict.fromkeys(("jsonl", "jsonlines", "jl"), "crawlproject.feeds.TextJsonLinesExporter"),
    "EXTENSIONS_BASE": EXTENSIONS_BASE
    | {"scrapy.extensions.throttle.AutoThrottle": None, "crawlproject.autothrottle.AutoThrottle": 0}
    | {"scrapy.extensions.corestats.CoreStats": None, "crawlproject.stats.CoreStats": 0},
    "REFERRER_POLICY": "strict-origin-when-cross-origin",
    "URLLENGTH_LIMIT": limits.URL_LENGTH,
    "SCHEDULER": "crawlproject.scheduler.FrontierScheduler",
    "ITEM_PROCESSOR": "crawlproject.pipelines.manager.RecordingPipelines",
    # Ours go in the _BASE settings, so that a user's own components add to them.
    "ITEM_PIPELINES_BASE": {
        "crawlproject.pipelines.warc.WarcPipeline": 790,
        "crawlproject.pipelines.mirror.MirrorPipeline": 800,
        "crawlproject.pipelines.store.StorePipeline": 805,
        "crawlproject.pipelines.levels.LevelsPipeline": 810,
        "crawlproject.pipelines.neo4j.Neo4jPipeline": 820,
    },
    "DOWNLOAD_HANDLERS_BASE": {},
    "DOWNLOADER_MIDDLEWARES_BASE": {
        "crawlproject.middlewares.headers.HeadersMiddleware": 500,
        "scrapy.downloadermiddlewares.retry.RetryMiddleware": 550,
        "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": 600,
        "crawlproject.middlewares.cookies.CookiesMiddleware": 700,
        "crawlproject.middlewares.proxy.ProxyMiddleware": 750,
        "crawlproject.middlewares.httpcache.HttpCacheMiddleware": 900,
        "crawlproject.middlewares.handover.HandoverMiddleware": 940,
        "crawlproject.middlewares.politeness.PolitenessMiddleware": 950,
    },
    "SPIDER_MIDDLEWARES_BASE": {
        "crawlproject.middlewares.links.LinksMiddleware": 0,
        "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": 50,
    },
}

_SLOW_TO_IMPORT = {
    "AUTOTHROTTLE_ENABLED": "crawlproject.autothrottle.AutoThrottle",
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
}
_HANDLERS = {"http": "crawlproject.fetch.handler.HttpHandler", "ftp": None, "ftps": None}
_HANDLERS["https"] = _HANDLERS["http"]


def apply_defaults(settings: BaseSettings, depth_limit: int) -> None:
    settings.setdict(DEFAULTS | {"DEPTH_LIMIT": depth_limit}, priority="addon")
    # Scrapy imports these, with a web server and a shell, only to find that they are switched off.
    for switch, extension in _SLOW_TO_IMPORT.items():
        if not settings.getbool(switch):
            settings["EXTENSIONS_BASE"][extension] = None
    # Without a reactor, Scrapy puts its own handlers back into the base setting at project priority.
    handlers = _HANDLERS | settings.getdict("DOWNLOAD_HANDLERS")
    settings.set("DOWNLOAD_HANDLERS", handlers, priority="cmdline")
    if settings["DASK_SCHEDULER"]:
        use_cluster(settings)
