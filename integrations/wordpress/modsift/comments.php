<?php
// New and edited comments are stored as pending, and published only once modsift allows them.

namespace Modsift;

use WP_Comment;

defined('ABSPATH') || exit;

/**
 * WordPress holds every newcomer by default, and modsift's page would never show those that it allows. So its
 * verdict takes the place of that one check. Pingbacks and comments with a link keep it: it is a blog's own
 * guard against spam, which the built-in model does not find.
 *
 * @param int|string|\WP_Error $approved
 */
function admit_newcomer($approved, array $data)
{
    $is_comment = (($data['comment_type'] ?? '') ?: 'comment') === 'comment';
    $has_link = $data['comment_author_url'] || preg_match('#<a\s|://|\bwww\.#i', $data['comment_content']);
    if ($approved !== 0 || !$is_comment || $has_link || setting('hold_newcomers')) {
        return $approved;
    }
    $off = fn () => '0';
    add_filter('pre_option_comment_previously_approved', $off);
    $passes = check_comment(
        $data['comment_author'],
        $data['comment_author_email'],
        $data['comment_author_url'],
        $data['comment_content'],
        $data['comment_author_IP'],
        $data['comment_agent'],
        'comment'
    );
    remove_filter('pre_option_comment_previously_approved', $off);
    return (int) $passes;
}

/** @param int|string|\WP_Error $approved What WordPress and every other plugin have made of the comment. */
function hold_until_judged($approved, array $data)
{
    Now::$checked = null;
    $post = (int) $data['comment_post_ID'];
    $is_rejected = !in_array($approved, [0, '0', false, 1, '1', true], true);
    $user = (int) ($data['user_id'] ?? 0);
    if ($is_rejected || !is_judged($data['comment_type'] ?? '') || is_staff($user, $post)) {
        return $approved;
    }
    Now::$checked = [$approved ? '' : HELD_BY_BLOG, $post];
    return 0;
}

/** Importers and shops store comments without a check, and those are left alone. */
function stored(int $id, WP_Comment $comment): void
{
    [$hold, $post] = Now::$checked ?? ['', null];
    if ($post !== (int) $comment->comment_post_ID || !is_judged($comment->comment_type)) {
        return;
    }
    Now::$checked = null;
    if ($comment->comment_approved === '0') {
        track($id, 'review');
        mark_due($id, ['hold' => $hold]);
        Now::$arriving[$id] = false;
    }
}

/** @param bool $wanted */
function delay_mail($wanted, $id)
{
    if (!isset(Now::$arriving[$id])) {
        return $wanted;
    }
    Now::$arriving[$id] = (bool) $wanted;
    return false;
}

/** This comes last, so other plugins see a pending comment and then its approval, as with a moderator. */
function judge_new(int $id): void
{
    if (!isset(Now::$arriving[$id])) {
        return;
    }
    sync($id);
    $wants_mail = Now::$arriving[$id];
    unset(Now::$arriving[$id]);
    if ($wants_mail) {
        wp_new_comment_notify_moderator($id);
    }
}

function judge_new_by_rest(WP_Comment $comment): void
{
    judge_new($comment->comment_ID);
    // The REST reply is made from this object.
    $comment->comment_approved = get_comment($comment->comment_ID)->comment_approved;
}

/** @param array|\WP_Error $new */
function hold_edit($new, array $slashed)
{
    $old = new WP_Comment((object) wp_unslash($slashed));
    $id = (int) $old->comment_ID;
    $is_edit = is_array($new) && as_html($new['comment_content']) !== as_html($old->comment_content);
    if (!$is_edit || !is_sent($old)) {
        return $new;
    }
    $is_moderators = !wp_doing_cron() && current_user_can('edit_comment', $id);
    if ($is_moderators && !row($id)) {
        return $new;
    }
    if (!$is_moderators && as_action($new['comment_approved']) === 'allow') {
        $new['comment_approved'] = '0';
    }
    $once = function (int $edited) use (&$once, $old, $is_moderators): void {
        if ($edited === (int) $old->comment_ID) {
            remove_action('edit_comment', $once);
            judge_edit(get_comment($edited), status_of($old), $is_moderators);
        }
    };
    add_action('edit_comment', $once);
    return $new;
}

function judge_edit(WP_Comment $comment, string $was, bool $is_moderators): void
{
    $id = (int) $comment->comment_ID;
    $row = track($id, 'allow');
    $revision = max(time(), $row->revision + 1);
    if ($is_moderators) {
        mark_due($id, ['revision' => $revision]);
        record_decision($comment, status_of($comment));
        return;
    }
    // An edit is no way out of the trash.
    $hold = $was === 'remove' ? REMOVED_BY_BLOG : hold_of($row, $was);
    mark_due($id, compact('revision', 'hold') + ['status' => status_of($comment), 'action' => '']);
    sync($id);
}

/** Akismet's retry, which runs in cron, approves any pending comment that is no spam. */
function keep_held($id, string $status): void
{
    $row = wp_doing_cron() && !Now::$applying && in_array($status, ['1', 'approve'], true) ? row($id) : null;
    if ($row && $row->action !== 'allow') {
        set_status(get_comment($id), $row->status);
        save($row, ['hold' => $row->hold === HELD_BY_BLOG ? '' : $row->hold]);
    }
}

add_filter('pre_comment_approved', __NAMESPACE__ . '\admit_newcomer', PHP_INT_MIN, 2);
add_filter('pre_comment_approved', __NAMESPACE__ . '\hold_until_judged', PHP_INT_MAX, 2);
add_action('wp_insert_comment', __NAMESPACE__ . '\stored', PHP_INT_MIN, 2);
add_filter('notify_moderator', __NAMESPACE__ . '\delay_mail', PHP_INT_MAX, 2);
add_action('comment_post', __NAMESPACE__ . '\judge_new', PHP_INT_MAX);
add_action('rest_after_insert_comment', __NAMESPACE__ . '\judge_new_by_rest', PHP_INT_MAX);
add_filter('wp_update_comment_data', __NAMESPACE__ . '\hold_edit', PHP_INT_MAX, 2);
add_action('wp_set_comment_status', __NAMESPACE__ . '\keep_held', PHP_INT_MIN, 2);

add_filter('cron_schedules', function (array $schedules): array {
    return $schedules + ['modsift_minute' => ['interval' => MINUTE_IN_SECONDS, 'display' => 'Every minute']];
});
add_action('modsift_retry', fn () => retry(20));
add_action('init', function (): void {
    install();
    if (!wp_next_scheduled('modsift_retry')) {
        wp_schedule_event(time() + MINUTE_IN_SECONDS, 'modsift_minute', 'modsift_retry');
    }
}, PHP_INT_MIN);
