"""Debian's WordPress and MariaDB in a temporary folder, on loopback."""

import getpass
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import requests

from helpers import ROOT
from services import background, free_ports, until

DEBIAN, PLUGIN = Path("/usr/share/wordpress"), ROOT / "integrations/wordpress/modsift"
PASSWORD = "open-sesame"
VARIABLES = os.environ | {"PATH": f"{os.environ['PATH']}:/usr/sbin", "PHP_CLI_SERVER_WORKERS": "4"}
CONFIG = """<?php
define('DB_NAME', 'blog');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:' . dirname(__DIR__) . '/socket');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '{url}');
define('WP_SITEURL', '{url}');
define('WP_CONTENT_DIR', '{folder}/content');
define('WP_CONTENT_URL', '{url}/wp-content');
define('WP_ENVIRONMENT_TYPE', 'local');
define('FS_METHOD', 'direct');
define('DISABLE_WP_CRON', true);
define('WP_DEBUG', true);
define('WP_DEBUG_DISPLAY', false);
define('WP_DEBUG_LOG', '{folder}/php.log');
define('EMPTY_TRASH_DAYS', file_exists('{folder}/no-trash') ? 0 : 30);
$table_prefix = '{prefix}';
"""
WATCHER = """<?php
function note($file, $record) {
    file_put_contents(WP_CONTENT_DIR . "/$file", json_encode($record) . "\\n", FILE_APPEND | LOCK_EX);
}
add_filter('pre_http_request', function ($reply, $options, $url) {
    if (parse_url($url, PHP_URL_HOST) !== '127.0.0.1') {
        return new WP_Error('refused', 'Only loopback is allowed.');
    }
    if (strpos($url, '/v1/comments/')) {
        note('sent', ['method' => $options['method'], 'url' => $url, 'body' => $options['body']]);
    }
    return $reply;
}, PHP_INT_MIN, 3);
add_filter('pre_wp_mail', fn ($done, $mail) => note('mail', $mail) ?? true, 10, 2);
add_filter('comment_flood_filter', '__return_false', 99);  // every author here has one IP address
add_filter('pre_option_show_avatars', fn () => '0');
"""


@contextmanager
def installed(folder):
    """Run a database server beside a copy of WordPress. Its blogs share both."""
    needed = [shutil.which(name, path=VARIABLES["PATH"]) for name in ("php", "mariadbd")]
    assert all([DEBIAN.is_dir(), *needed]), (
        "These tests need Debian's wordpress, wordpress-theme-twentytwentythree, mariadb-server, php-cli, "
        "php-mysql, php-curl and php-xml."
    )
    # The scripts that look for wp-config.php must be copies, since PHP follows links.
    linked = ["wp-includes", "wp-content"]
    shutil.copytree(DEBIAN, folder / "wordpress", ignore=shutil.ignore_patterns(".htaccess", *linked))
    for name in linked:
        (folder / "wordpress" / name).symlink_to(DEBIAN / name)
    (folder / "wordpress/wp-config.php").write_text(
        "<?php require getenv('BLOG_CONFIG'); require_once ABSPATH . 'wp-settings.php';"
    )
    (folder / "opcache").mkdir()
    own = f"--no-defaults --datadir={folder}/data --user={getpass.getuser()} --innodb-log-file-size=8M"
    first = f"mariadb-install-db {own} --auth-root-authentication-method=normal --skip-test-db"
    subprocess.run(first.split(), env=VARIABLES, check=True, capture_output=True)
    (folder / "init.sql").write_text("create database blog;\n")
    server = f"mariadbd {own} --socket={folder}/socket --skip-networking --init-file={folder}/init.sql"
    with background(f"{server} --innodb-flush-log-at-trx-commit=0", folder, VARIABLES, folder / "log"):
        until(lambda: "ready for connections" in (folder / "log").read_text(), 60)
        yield folder


class Blog:
    """A new blog with WordPress's own settings, its post 1 and the user `admin`."""

    def __init__(self, base, name):
        self.base, self.folder, (self.port,) = base, base / name, free_ports(1)
        self.url, self.content = f"http://127.0.0.1:{self.port}", self.folder / "content"
        self.webhook, self._guests = f"{self.url}/?rest_route=/modsift/v1/webhook", count()
        for part in ("plugins", "mu-plugins"):
            (self.content / part).mkdir(parents=True)
        (self.content / "themes").symlink_to(base / "wordpress/wp-content/themes")
        (self.content / "mu-plugins/watcher.php").write_text(WATCHER)
        config = self.folder / "config.php"
        config.write_text(CONFIG.format(url=self.url, folder=self.folder, prefix=f"{name}_"))
        self._variables = VARIABLES | {"BLOG_CONFIG": str(config)}
        install = f"wp_install('A blog', 'admin', 'admin@blog.example', false, '', '{PASSWORD}');"
        self.php(
            f"require ABSPATH . 'wp-admin/includes/upgrade.php'; {install}", "define('WP_INSTALLING', 1);"
        )

    @contextmanager
    def served(self):
        options = "-d disable_functions=gethostbynamel -d opcache.revalidate_freq=0"  # Akismet has the first
        command = f"php {options} -S 127.0.0.1:{self.port} -t wordpress"
        with background(command, self.base, self._variables, self.folder / "server.log"):
            until(lambda: requests.get(self.url, timeout=60).ok, 60)
            yield self

    def php(self, code, before="", **values):
        """Run code as another plugin would, with no user, and return what it returns."""
        script = (
            f"{before} $_SERVER += ['HTTP_HOST' => '127.0.0.1:{self.port}', 'REMOTE_ADDR' => '127.0.0.1'];"
            "require 'wordpress/wp-load.php';"
            f"echo json_encode((function () {{ extract(json_decode(fgets(STDIN), true)); {code} }})());"
        )
        cache = ["-d", "opcache.enable_cli=1", "-d", f"opcache.file_cache={self.base}/opcache"]
        done = subprocess.run(
            ["php", *cache, "-d", "opcache.file_cache_only=1", "-r", script],
            input=json.dumps(values),
            cwd=self.base,
            env=self._variables,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert not done.returncode, done.stdout + done.stderr + "".join(self.faults())
        return json.loads(done.stdout)

    def set(self, **options):
        self.php("foreach ($options as $name => $value) update_option($name, $value);", options=options)

    def comment(self, text, session=requests, **fields):
        """Post with the form as a newcomer. The reply gains the comment's `id`."""
        guest = next(self._guests)
        author = {"author": f"Reader {guest}", "email": f"reader{guest}@mail.example"}
        form = {"comment": text, "comment_post_ID": 1} | author | fields
        reply = session.post(f"{self.url}/wp-comments-post.php", form, allow_redirects=False, timeout=60)
        assert reply.status_code == 302, reply.text
        reply.id = int(self.sql("select max(comment_ID) from PREFIX_comments")[0][0])
        return reply

    def sql(self, query):
        query = query.replace("PREFIX", self.folder.name)
        command = [
            "mariadb",
            "--no-defaults",
            "-S",
            self.base / "socket",
            "-u",
            "root",
            "-NBe",
            query,
            "blog",
        ]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
        return [line.split("\t") for line in lines]

    def status(self, id):
        rows = self.sql(f"select comment_approved from PREFIX_comments where comment_ID = {id}")
        return {"0": "pending", "1": "public"}.get(rows[0][0], rows[0][0]) if rows else "deleted"

    def cron(self):
        """Run WP-Cron as if the plugin's minute were up."""
        self.php(
            "wp_clear_scheduled_hook('modsift_retry'); delete_transient('doing_cron');"
            "wp_schedule_event(time() - 1, 'modsift_minute', 'modsift_retry');"
        )
        requests.get(f"{self.url}/wp-cron.php", timeout=120).raise_for_status()

    def noted(self, name):
        """Return the `mail` so far, or what was `sent` to modsift."""
        path = self.content / name
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def faults(self):
        """Return PHP's warnings and errors. This WordPress has deprecations of its own on a later PHP."""
        log = self.folder / "php.log"
        lines = log.read_text().splitlines() if log.exists() else []
        return [line for line in lines if "modsift" in line or "Fatal" in line or "database error" in line]

    def tab(self, browser, path="/", user=None, **options):
        """Open a window of its own, as a guest unless a user is named."""
        # Other hosts get a proxy that is not there. Unlike a route, that leaves the browser its cache.
        nowhere = {"server": f"http://127.0.0.1:{free_ports(1)[0]}", "bypass": "127.0.0.1"}
        tab = browser.new_page(proxy=nowhere, **options)
        if user:
            form = {"log": user, "pwd": PASSWORD}
            tab.request.post(f"{self.url}/wp-login.php", form=form, max_redirects=0)
        tab.goto(self.url + path)
        return tab
