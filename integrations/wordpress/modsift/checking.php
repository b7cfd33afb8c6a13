<?php
/**
 * Comments → To check: what waits for a person in modsift, though it is not pending here.
 *
 * Moderators who never open modsift's page would otherwise see neither the audit sample nor any appeal.
 */

namespace Modsift;

use WP_Comment;

defined('ABSPATH') || exit;

const CONFIRM = 'modsift_confirm';

function is_checking(): bool
{
    return ($_REQUEST['comment_status'] ?? '') === 'modsift';
}

/** @return int[]|null The most urgent come first. It is null if modsift does not answer. */
function to_check(): ?array
{
    global $wpdb;
    $reply = get_transient('modsift_to_check');
    if ($reply === false) {
        $reply = call('GET', '');
        $reply = is_wp_error($reply) ? [] : $reply;
        // A failure is kept too, so that it delays one page and not each.
        set_transient('modsift_to_check', $reply, MINUTE_IN_SECONDS);
    }
    if (!$reply) {
        return null;
    }
    $ids = implode(',', [0, ...array_map('intval', preg_grep('/^\d+$/D', $reply['ids']))]);
    return $wpdb->get_col('SELECT id FROM ' . table() . " JOIN $wpdb->comments ON comment_ID = id
        WHERE id IN ($ids) AND decision IS NULL ORDER BY FIELD(id, $ids)");
}

function add_view(array $links): array
{
    $ids = to_check();
    $current = 'class="current" aria-current="page"';
    if (is_checking()) {
        $links = str_replace($current, '', $links);
    }
    $links['modsift'] = sprintf(
        '<a href="%s" %s>To check <span class="count">(%s)</span></a>',
        esc_url(admin_url('edit-comments.php?comment_status=modsift')),
        is_checking() ? $current : '',
        $ids === null ? '?' : count($ids)
    );
    return $links;
}

function action_link(string $action, WP_Comment $comment, string $label): string
{
    $url = admin_url("edit-comments.php?action=$action&ids=$comment->comment_ID");
    return '<a href="' . esc_url(wp_nonce_url($url, 'bulk-comments')) . "\">$label</a>";
}

function add_row_actions(array $actions, WP_Comment $comment): array
{
    $status = status_of($comment);
    if ($status === 'remove') {
        $keep = action_link(CONFIRM, $comment, 'Keep removed');
        return [CONFIRM => $keep, 'modsift_publish' => action_link('approve', $comment, 'Publish')];
    }
    $keep = $status === 'allow' ? [CONFIRM => action_link(CONFIRM, $comment, 'Keep published')] : [];
    return $keep + $actions;
}

function show_standing(string $column, $id): void
{
    if ($column === 'modsift') {
        $names = ['allow' => 'Published', 'review' => 'Pending', 'remove' => 'Removed'];
        echo $names[status_of(get_comment($id))];
    }
}

/** It goes under the text, in every view: a held comment can be appealed too, and phones hide columns. */
function add_appeal($text, $comment = null)
{
    $reason = $comment ? row($comment->comment_ID)->appeal ?? null : null;
    return $reason === null ? $text : $text . '<p><b>The author appeals.</b></p>' . paragraphs($reason);
}

function confirm(string $redirect, string $action, $ids): string
{
    foreach ($action === CONFIRM ? wp_parse_id_list($ids) : [] as $id) {
        $comment = row($id) && current_user_can('edit_comment', $id) ? get_comment($id) : null;
        if ($comment && status_of($comment) !== 'review') {
            record_decision($comment, status_of($comment));
        }
    }
    return $redirect;
}

function explain_view(): void
{
    if (to_check() === null) {
        notice('warning', 'modsift did not answer, so this list is unknown.');
    } else {
        notice('info', 'These are appeals, and a random sample without which this blog’s own model cannot go '
            . 'live. Confirm or change each, from the top.');
    }
}

function open_view(): void
{
    add_filter('comment_text', __NAMESPACE__ . '\add_appeal', PHP_INT_MAX, 2);
    if (!is_checking()) {
        return;
    }
    delete_transient('modsift_to_check');
    add_action('admin_notices', __NAMESPACE__ . '\explain_view');
    add_filter('comment_row_actions', __NAMESPACE__ . '\add_row_actions', 10, 2);
    add_filter('manage_edit-comments_columns', fn (array $columns) => $columns + ['modsift' => 'Status']);
    add_action('manage_comments_custom_column', __NAMESPACE__ . '\show_standing', 10, 2);
    add_filter('bulk_actions-edit-comments', fn (array $actions) => [CONFIRM => 'Keep as it is'] + $actions);
}

add_action('load-edit-comments.php', __NAMESPACE__ . '\open_view');
add_filter('comment_status_links', __NAMESPACE__ . '\add_view');
add_filter('handle_bulk_actions-edit-comments', __NAMESPACE__ . '\confirm', 10, 3);
add_filter('comments_list_table_query_args', function (array $query): array {
    $own = ['status' => 'any', 'orderby' => 'comment__in'];
    return is_checking() ? $own + ['comment__in' => to_check() ?: [0]] + $query : $query;
});
