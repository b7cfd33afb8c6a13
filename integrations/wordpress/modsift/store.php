<?php
/**
 * One row for each comment that modsift knows, or is still to be told of.
 *
 * It is a table and not comment meta, because a decision must outlive a comment that is deleted for good, and
 * because two requests must be able to change one row without losing each other's work.
 *
 *   token     The secret in the author's link.
 *   revision  Grows with each edit.
 *   status    What the plugin last knew the comment's status to be, in modsift's words.
 *   hold      '', or what in WordPress keeps the comment back: one of the three constants below.
 *   decision  A person's decision that is not yet sent, as the request's body.
 *   action    modsift's last action, and `verdict` what identifies it. Each verdict is applied once.
 *   due       0, or since when the comment has waited for its next try.
 *   stamp     New with each change in WordPress, so that a reply from before one of them is dropped.
 *   problem   Why the last try failed.
 *   appeal    The author's reason, while an appeal waits.
 */

namespace Modsift;

defined('ABSPATH') || exit;

const FORMAT = 1;
const HELD_BY_BLOG = 'blog';
const HELD_BY_PERSON = 'person';
const REMOVED_BY_BLOG = 'removed';

function table(): string
{
    return $GLOBALS['wpdb']->prefix . 'modsift';
}

function install(): void
{
    if ((int) get_option('modsift_format') >= FORMAT) {
        return;
    }
    require_once ABSPATH . 'wp-admin/includes/upgrade.php';
    dbDelta('CREATE TABLE ' . table() . " (
        id bigint(20) unsigned NOT NULL,
        token char(32) NOT NULL,
        revision bigint(20) NOT NULL,
        status varchar(10) NOT NULL,
        hold varchar(10) NOT NULL DEFAULT '',
        decision longtext,
        action varchar(10) NOT NULL DEFAULT '',
        verdict varchar(100) NOT NULL DEFAULT '',
        due double NOT NULL DEFAULT 0,
        stamp int(11) NOT NULL DEFAULT 0,
        problem text,
        appeal text,
        PRIMARY KEY  (id),
        UNIQUE KEY token (token),
        KEY due (due)
    ) " . $GLOBALS['wpdb']->get_charset_collate());
    update_option('modsift_format', FORMAT);
}

/** @param int|string $value */
function row($value, string $column = 'id'): ?object
{
    global $wpdb;
    return $wpdb->get_row($wpdb->prepare('SELECT * FROM ' . table() . " WHERE $column = %s", $value));
}

/** Return a comment's row, which is made if need be. */
function track(int $id, string $status): object
{
    global $wpdb;
    // A revision is a time, so that it still grows after the plugin is deleted and installed again.
    $insert = 'INSERT IGNORE INTO ' . table() . ' (id, token, revision, status) VALUES (%d, %s, %d, %s)';
    $wpdb->query($wpdb->prepare($insert, $id, bin2hex(random_bytes(16)), time(), $status));
    return row($id);
}

/** Store a change in WordPress that modsift has to hear of. */
function mark_due(int $id, array $fields): void
{
    $fields += ['due' => microtime(true), 'verdict' => '', 'stamp' => random_int(1, 2_000_000_000)];
    $GLOBALS['wpdb']->update(table(), $fields, ['id' => $id]);
}

/** Write fields, unless the comment has changed since its row was read. */
function save(object $row, array $fields): void
{
    $GLOBALS['wpdb']->update(table(), $fields, ['id' => $row->id, 'stamp' => $row->stamp]);
}

function forget(int $id): void
{
    $GLOBALS['wpdb']->delete(table(), ['id' => $id, 'decision' => null]);
}
