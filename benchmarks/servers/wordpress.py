"""A real WordPress, from Debian's package: posts and pages with tags, comments and pictures."""

import getpass
import json
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.install import need_file, need_program
from benchmarks.servers import php
from benchmarks.servers.articles import TITLES, TOPICS, paragraph, picture

PROGRAM = Path("/usr/share/wordpress")
THEME = "twentytwentythree"
CONFIG = """<?php
define('DB_NAME', 'test');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_HOST', '{host}:{database_port}');
define('WP_HOME', '{origin}');
define('WP_SITEURL', '{origin}');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""
# A must-use plugin: WordPress would otherwise call its own site, and link to emoji on another.
OFFLINE = """<?php
add_filter('pre_http_request', fn() => new WP_Error('offline'));
add_filter('pre_wp_mail', '__return_false');
remove_action('wp_head', 'print_emoji_detection_script', 7);
"""
INSTALL = """<?php
define('WP_INSTALLING', true);
require 'root/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('Trees', 'admin', 'admin@example.org', true, '', $argv[1]);
update_option('permalink_structure', '/%year%/%monthnum%/%postname%/');
update_option('show_avatars', 0);
"""
FILL = """<?php
require 'root/wp-load.php';
require ABSPATH . 'wp-admin/includes/admin.php';
foreach (json_decode(file_get_contents('posts.json'), true) as $post) {
    if ($post['picture']) {
        $file = media_handle_sideload(['name' => $post['picture'], 'tmp_name' => $post['picture']]);
        $post['post_content'] .= wp_get_attachment_image($file, 'medium');
    }
    $id = wp_insert_post($post + ['post_status' => 'publish', 'post_author' => 1]);
    if ($post['post_type'] == 'post') {
        wp_set_object_terms($id, $post['topic'], 'category');
        wp_set_object_terms($id, $post['tags'], 'post_tag');
    }
    foreach ($post['comments'] as $text) {
        wp_insert_comment(['comment_post_ID' => $id, 'comment_author' => 'Ann', 'comment_content' => $text]);
    }
    echo get_permalink($id), "\\n";
}
flush_rewrite_rules(false);
"""


@contextmanager
def serve(folder: Path) -> Iterator[php.Application]:
    """Install and serve the blog on a free port. Everything is written to the empty `folder`."""
    need_file(PROGRAM / "index.php", "wordpress")
    need_file(PROGRAM / "wp-content/themes" / THEME, f"wordpress-theme-{THEME}")
    with _database(folder) as database_port:
        port, root = php.free_port(), folder / "root"
        origin = f"http://{php.HOST}:{port}"
        # WordPress finds its configuration beside its own files, so links to them would not do.
        shutil.copytree(
            PROGRAM, root, ignore=shutil.ignore_patterns(".htaccess"), ignore_dangling_symlinks=True
        )
        (root / "wp-config.php").write_text(
            CONFIG.format(host=php.HOST, database_port=database_port, origin=origin)
        )
        (root / "wp-content/mu-plugins").mkdir()
        (root / "wp-content/mu-plugins/offline.php").write_text(OFFLINE)
        (folder / "posts.json").write_text(json.dumps(list(_posts(folder))))
        (folder / "install.php").write_text(INSTALL)
        (folder / "fill.php").write_text(FILL)
        php.run_script(folder, "install.php", secrets.token_hex())
        content = php.run_script(folder, "fill.php").split()
        with php.serve(root, folder, port) as log:
            yield php.Application(f"{origin}/", log, content)


@contextmanager
def _database(folder: Path) -> Iterator[int]:
    server, port = need_program("mariadbd", "mariadb-server"), php.free_port()
    common = [
        "--no-defaults",
        f"--datadir={folder / 'data'}",
        f"--user={getpass.getuser()}",
        f"--tmpdir={folder}",
    ]
    subprocess.run(
        [need_program("mariadb-install-db", "mariadb-server"), *common], check=True, capture_output=True
    )
    listen = [f"--bind-address={php.HOST}", f"--port={port}", f"--socket={folder / 'socket'}"]
    with php.running([server, *common, *listen, "--skip-grant-tables"], folder, port):
        yield port


def _posts(folder: Path) -> Iterator[dict[str, object]]:
    titles = [f"{title} in {season}" for season in ("spring", "autumn") for title in TITLES]
    for number, title in enumerate([*titles, "About", "Visiting", "Contact"]):
        is_post, name = title in titles, f"picture-{number}.png" if number % 3 == 0 else None
        if name:
            (folder / name).write_bytes(picture(title))
        yield {
            "post_type": "post" if is_post else "page",
            "post_title": title,
            "post_content": f"<p>{paragraph(title)}</p><p>{paragraph(title + ' again')}</p>",
            "post_date": f"2022-{number % 12 + 1:02}-{number % 28 + 1:02} 12:00:00",
            "topic": TOPICS[number % len(TOPICS)],
            "tags": title.lower().split()[::2],
            "comments": [paragraph(f"{title} {it}", 1) for it in range(number % 4 if is_post else 0)],
            "picture": name,
        }
