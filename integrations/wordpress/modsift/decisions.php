<?php
// What a person decides in WordPress goes to modsift, which trains on it.

namespace Modsift;

use WP_Comment;
use WP_REST_Request;

defined('ABSPATH') || exit;

/** By the page or call of WordPress's own on which a moderator decides, the actions that do so. */
const DECIDING = [
    'edit-comments.php' => ['approve', 'unapprove', 'spam', 'unspam', 'trash', 'untrash', 'delete'],
    'comment.php' => [
        'approvecomment', 'unapprovecomment', 'spamcomment', 'unspamcomment', 'trashcomment',
        'untrashcomment', 'deletecomment', 'editedcomment',
    ],
    'admin-ajax.php' => ['dim-comment', 'delete-comment', 'edit-comment', 'replyto-comment'],
];

/**
 * WordPress does not say who changed a status. That a moderator is logged in proves nothing: Akismet's
 * "Check for spam" and the deletion of a post run in a moderator's request too. So the request must be one
 * that decides comments, and must name this one.
 */
function is_persons(int $id): bool
{
    if (Now::$applying || !is_user_logged_in()) {
        return false;
    }
    $named = [Now::$named];
    if (in_array($_REQUEST['action'] ?? '', DECIDING[$GLOBALS['pagenow']] ?? [], true)) {
        foreach (['id', 'c', 'comment_ID', 'ids', 'delete_comments'] as $field) {
            $named = array_merge($named, wp_parse_id_list($_REQUEST[$field] ?? []));
        }
    }
    return in_array($id, $named, true);
}

function record_decision(WP_Comment $comment, string $action): void
{
    $id = (int) $comment->comment_ID;
    $user = wp_get_current_user();
    $is_fit = preg_match('/^[^@\x00-\x1f]{1,100}$/uD', $user->display_name);
    $decision = ['action' => $action, 'moderator' => $is_fit ? $user->display_name : "user-$user->ID"];
    mark_due($id, [
        'decision' => wp_json_encode($decision + body_of($comment, track($id, $action)->revision)),
        'status' => $action,
        'hold' => $action === 'review' ? HELD_BY_PERSON : '',
    ]);
    Now::$decided[$id] = $id;
}

function status_changed(string $new, string $old, WP_Comment $comment): void
{
    $id = (int) $comment->comment_ID;
    // To empty the trash, or to move a comment from there to the spam, decides nothing new.
    if (as_action($new) !== as_action($old) && is_persons($id) && is_sent($comment)) {
        record_decision($comment, as_action($new));
    }
    if ($new === 'delete') {
        forget($id);
    }
}

add_action('transition_comment_status', __NAMESPACE__ . '\status_changed', 10, 3);

add_filter('rest_request_before_callbacks', function ($response, $handler, WP_REST_Request $request) {
    preg_match('#^/wp/v2/comments/(\d+)$#i', $request->get_route(), $found);
    Now::$named = (int) ($found[1] ?? 0);
    return $response;
}, 10, 3);

add_action('xmlrpc_call', function (string $method, $arguments = []): void {
    Now::$named = in_array($method, ['wp.editComment', 'wp.deleteComment'], true) ? (int) $arguments[3] : 0;
}, 10, 2);

// A bulk action waits for a second's worth of them, and WP-Cron sends the rest.
add_action('shutdown', fn () => sync_within(1, Now::$decided));
