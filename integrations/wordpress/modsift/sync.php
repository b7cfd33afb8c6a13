<?php
// Send a comment to modsift, and do what the reply says.

namespace Modsift;

use WP_Comment;
use WP_Error;

defined('ABSPATH') || exit;

const TIMEOUT_SECONDS = 3;
const TRASHED_POST = '_wp_trash_meta_comments_status';

/** What this request to WordPress is in the middle of. */
final class Now
{
    /** Whether the plugin itself is changing a status. */
    public static bool $applying = false;
    /** WordPress's own verdict on the comment that is about to be stored: a hold, and the post's id. */
    public static ?array $checked = null;
    /** By the id of a new comment that is not yet judged, whether WordPress wanted to mail its moderators. */
    public static array $arriving = [];
    /** The comment that a REST or XML-RPC call names. */
    public static int $named = 0;
    /** The comments that a person has decided. */
    public static array $decided = [];
}

/** @return array|WP_Error The error's code is the HTTP status, or 'unanswered'. */
function call(string $method, string $path, ?array $body = null)
{
    // Not wp_safe_remote_request, which refuses the private addresses that modsift usually has.
    $reply = wp_remote_request(setting('address') . rtrim("/v1/comments/$path", '/'), [
        'method' => $method,
        'headers' => ['Authorization' => 'Bearer ' . setting('key'), 'Content-Type' => 'application/json'],
        'body' => $body === null ? null : wp_json_encode((object) $body),
        'timeout' => TIMEOUT_SECONDS,
        'redirection' => 0,
    ]);
    if (is_wp_error($reply)) {
        return new WP_Error('unanswered', "modsift did not answer ({$reply->get_error_message()}).");
    }
    $status = (int) wp_remote_retrieve_response_code($reply);
    $json = json_decode(wp_remote_retrieve_body($reply), true);
    if ($status === 200 && isset($json[$path === '' ? 'ids' : 'decision_id'])) {
        return $json;
    }
    $message = $json['error']['message'] ?? null;
    if (!is_string($message) || ($json['error']['code'] ?? null) !== $status) {
        return new WP_Error('unanswered', "What answered at that address is not modsift (status $status).");
    }
    return new WP_Error($status, $status === 401 ? 'modsift does not know the site key.' : $message);
}

/** These refusals are about one comment, so another try would fare no better. */
function is_final(WP_Error $error): bool
{
    return in_array($error->get_error_code(), [400, 409, 413], true);
}

function is_judged(?string $type): bool
{
    return in_array($type ?: 'comment', ['comment', 'pingback', 'trackback'], true);
}

/** WordPress checks no comment of a moderator or of the post's author. */
function is_staff(int $user, int $post): bool
{
    $is_author = $user === (int) get_post_field('post_author', $post);
    return $user && ($is_author || user_can($user, 'moderate_comments'));
}

function is_sent(WP_Comment $comment): bool
{
    return is_judged($comment->comment_type) && !is_staff($comment->user_id, $comment->comment_post_ID);
}

/** Return a comment as HTML that stays the same when WordPress saves it again. */
function as_html(string $content): string
{
    return trim(wpautop(preg_replace('/(<a\b[^>]*?) rel="[^"]*"/i', '$1', wp_kses_post($content))));
}

/** Names are left out: a guest can take anyone's, and some are email addresses. */
function author_of(WP_Comment $comment): string
{
    $known_by = strtolower($comment->comment_author_email ?: $comment->comment_author_IP);
    return $comment->user_id ? "user-$comment->user_id" : 'guest-' . substr(wp_hash($known_by), 0, 12);
}

function link_to(WP_Comment $comment): string
{
    return (get_permalink($comment->comment_post_ID) ?: home_url('/')) . "#comment-$comment->comment_ID";
}

function body_of(WP_Comment $comment, int $revision): array
{
    $body = [
        'text' => as_html($comment->comment_content),
        'html' => true,
        'author' => author_of($comment),
        'url' => substr(link_to($comment), 0, 2000),
        'revision' => $revision,
    ];
    $parent = $comment->comment_parent ? get_comment($comment->comment_parent) : null;
    if ($parent && is_judged($parent->comment_type)) {
        $body['context'] = as_html($parent->comment_content);
    }
    $user = get_userdata($comment->user_id);
    if ($user) {
        $seconds = time() - strtotime("$user->user_registered UTC");
        $body['account_age_days'] = max(0, intdiv($seconds, DAY_IN_SECONDS));
    }
    return $body;
}

function as_action(string $status): string
{
    $public = ['1' => 'allow', 'approved' => 'allow', '0' => 'review', 'unapproved' => 'review'];
    return $public[$status] ?? 'remove';
}

/** The comments of a post in the trash all have one status, and their own are kept with the post. */
function status_of(WP_Comment $comment): string
{
    if ($comment->comment_approved !== 'post-trashed') {
        return as_action($comment->comment_approved);
    }
    return as_action(get_post_meta($comment->comment_post_ID, TRASHED_POST, true)[$comment->comment_ID] ?? 0);
}

function set_status(WP_Comment $comment, string $action): void
{
    // With no trash, wp_trash_comment deletes for good.
    $status = ['allow' => '1', 'review' => '0', 'remove' => EMPTY_TRASH_DAYS ? 'trash' : 'spam'][$action];
    Now::$applying = true;
    if ($comment->comment_approved === 'post-trashed') {
        $statuses = get_post_meta($comment->comment_post_ID, TRASHED_POST, true) ?: [];
        $statuses[$comment->comment_ID] = $status;
        update_post_meta($comment->comment_post_ID, TRASHED_POST, $statuses);
    } elseif ($status === 'trash') {
        wp_trash_comment($comment);
    } elseif ($status === 'spam') {
        wp_spam_comment($comment);
    } else {
        wp_set_comment_status($comment, $status);
    }
    Now::$applying = false;
}

/** A status that the plugin did not see coming is other software's verdict. */
function hold_of(object $row, string $status): string
{
    $others = ['allow' => '', 'review' => HELD_BY_BLOG, 'remove' => REMOVED_BY_BLOG];
    return $status === $row->status ? $row->hold : $others[$status];
}

/** A moderator's decision lifts a hold. The model's verdict lifts none, and removes only under the blog's. */
function outcome(array $reply, string $hold): string
{
    if ($hold === REMOVED_BY_BLOG) {
        return 'remove';
    }
    $is_held = $hold === HELD_BY_PERSON || ($hold === HELD_BY_BLOG && $reply['action'] === 'allow');
    return $is_held && $reply['automated_decision'] ? 'review' : $reply['action'];
}

function fresh_comment(int $id): ?WP_Comment
{
    wp_cache_delete($id, 'comment');
    return get_comment($id);
}

/** @return array|WP_Error|null modsift's last reply, or null if there was nothing to send. */
function send(object $row)
{
    $reply = null;
    $decision = json_decode($row->decision ?? 'null', true);
    if ($decision) {
        $reply = call('POST', "$row->id/decision", $decision);
        if (is_wp_error($reply) || $decision['revision'] === (int) $row->revision) {
            return $reply;
        }
    }
    $comment = fresh_comment($row->id);
    return $comment ? call('PUT', $row->id, body_of($comment, $row->revision)) : $reply;
}

function apply(object $row, WP_Comment $comment, array $reply): void
{
    $status = status_of($comment);
    $hold = hold_of($row, $status);
    $verdict = md5("$reply[decision_id] $reply[action] $reply[decided_at]");
    if ($verdict !== $row->verdict && outcome($reply, $hold) !== $status) {
        $status = outcome($reply, $hold);
        set_status($comment, $status);
    }
    $answered = $reply['appeal'] === 'waiting' ? [] : ['appeal' => null];
    save($row, compact('status', 'hold', 'verdict') + ['action' => $reply['action']] + $answered);
    if ($row->verdict !== $verdict && !$reply['automated_decision']) {
        delete_transient('modsift_to_check');
    }
}

/** @return array|WP_Error|null */
function exchange(int $id)
{
    $row = row($id);
    if (!$row) {
        return null;
    }
    $reply = send($row);
    if (is_wp_error($reply)) {
        $problem = ['problem' => $reply->get_error_message()];
        if (is_final($reply)) {
            save($row, $problem + ['due' => 0, 'decision' => null]);
        } else {
            save($row, $problem + ['due' => microtime(true)]);
        }
        return $reply;
    }
    $comment = fresh_comment($id);
    if ($comment && $reply && $row->stamp === (row($id)->stamp ?? null)) {
        apply($row, $comment, $reply);
    }
    save($row, ['due' => 0, 'decision' => null, 'problem' => null]);
    if (!$comment) {
        forget($id);
    }
    return $reply;
}

/**
 * This serves a new comment, an edit, a decision, a retry and a webhook's message alike.
 *
 * @return array|WP_Error|null
 */
function sync(int $id)
{
    global $wpdb;
    // One request at a time for each comment, or an older reply could be applied after a newer one.
    $lock = md5(DB_NAME . table() . " $id");
    if ($wpdb->get_var($wpdb->prepare('SELECT GET_LOCK(%s, %d)', $lock, TIMEOUT_SECONDS)) === '0') {
        return new WP_Error('busy', 'WordPress is busy with that comment.');
    }
    try {
        return exchange($id);
    } finally {
        $wpdb->query($wpdb->prepare('SELECT RELEASE_LOCK(%s)', $lock));
    }
}

/** Send these comments, and start on no more after some seconds. */
function sync_within(float $seconds, array $ids): void
{
    $end = microtime(true) + $seconds;
    foreach ($ids as $id) {
        if (microtime(true) > $end) {
            return;
        }
        sync($id);
    }
}

/** A comment that fails goes to the back, so none can block the others. */
function retry(float $seconds): void
{
    $query = 'SELECT id FROM ' . table() . ' WHERE due > 0 ORDER BY due LIMIT 500';
    sync_within($seconds, $GLOBALS['wpdb']->get_col($query));
}
