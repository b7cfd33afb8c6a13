<?php
/**
 * The author's page, which says why a comment is held or removed, and takes an appeal.
 *
 * Its address holds a random token. WordPress's own signs of authorship will not do: one is a cookie with the
 * email address, which anyone can set, and the other is shared by all comments of one second.
 */

namespace Modsift;

use WP_Comment;

defined('ABSPATH') || exit;

const MAX_REASON = 2000;
const MAX_REMEMBERED = 20;

function page_of(object $row): string
{
    return home_url("/?modsift=$row->token");
}

/** Page caches pass on the requests that have a cookie with WordPress's own prefix. */
function cookie_name(): string
{
    return 'comment_author_modsift_' . COOKIEHASH;
}

function remembered_tokens(): array
{
    $cookie = $_COOKIE[cookie_name()] ?? '';
    preg_match_all('/[0-9a-f]{32}/', is_string($cookie) ? $cookie : '', $found);
    return array_slice($found[0], 0, MAX_REMEMBERED);
}

/** A published comment may be removed later, and a guest has no other way to its page. */
function remember(WP_Comment $comment, $user, $consents = true): void
{
    $row = row($comment->comment_ID);
    if ($row && !$comment->user_id) {
        setcookie(cookie_name(), implode('.', [$row->token, ...remembered_tokens()]), [
            'expires' => $consents ? time() + YEAR_IN_SECONDS : 0,
            'path' => COOKIEPATH,
            'domain' => (string) COOKIE_DOMAIN,
            'secure' => is_ssl(),
            'httponly' => true,
            'samesite' => 'Lax',
        ]);
    }
}

function list_own_comments(): void
{
    global $wpdb;
    $tokens = remembered_tokens();
    if (!$tokens && !is_user_logged_in()) {
        return;
    }
    $rows = $wpdb->get_results($wpdb->prepare(
        'SELECT token, comment_approved, comment_content FROM ' . table() . "
        JOIN $wpdb->comments ON comment_ID = id
        WHERE comment_post_ID = %d AND comment_approved != '1'
        AND ((user_id > 0 AND user_id = %d) OR FIND_IN_SET(token, %s)) ORDER BY id",
        get_the_ID(),
        get_current_user_id(),
        implode(',', $tokens)
    ));
    foreach ($rows as $row) {
        printf(
            '<p class="modsift-notice">Your comment “%s” %s. <a href="%s" rel="nofollow">See why</a></p>',
            esc_html(wp_html_excerpt($row->comment_content, 40, '…')),
            $row->comment_approved === '0' ? 'is held' : 'was removed',
            esc_url(page_of($row))
        );
    }
}

function paragraphs(string $text): string
{
    return wpautop(htmlspecialchars($text));
}

function appeal_form(string $reason): string
{
    return '<form method="post"><p><label for="reason">Why should it be published?</label><br>'
        . '<textarea id="reason" name="reason" rows="5" maxlength="' . MAX_REASON . '" '
        . 'style="width: 100%; box-sizing: border-box; font: inherit">' . esc_textarea($reason)
        . '</textarea></p><p><button class="button">Appeal</button></p></form>';
}

/** Return what to tell the author if it failed. */
function appeal(object $row, WP_Comment $comment, string $reason): string
{
    $reason = mb_substr(trim($reason), 0, MAX_REASON);
    $reply = call('POST', "$row->id/appeal", $reason === '' ? [] : ['reason' => $reason]);
    if (is_wp_error($reply)) {
        return '<p role="alert"><strong>Your appeal was not sent.</strong></p>';
    }
    save($row, ['appeal' => $reason]);
    delete_transient('modsift_to_check');
    if ($comment->comment_approved === 'trash') {
        // The trash must not be emptied of it before the appeal is heard.
        update_comment_meta($row->id, '_wp_trash_meta_time', time());
    }
    wp_safe_redirect(page_of($row), 303);
    exit;
}

/** modsift's statement is shown only where it is the reason for the comment's status. */
function explanation(object $row, WP_Comment $comment, ?string $reason): string
{
    $status = status_of($comment);
    if ($status === 'allow') {
        return paragraphs('Your comment is published.');
    }
    $held = 'Your comment is held until a moderator has looked at it.';
    $plain = $status === 'review' ? $held : 'Your comment was removed.';
    if (hold_of($row, $status) === REMOVED_BY_BLOG) {
        return paragraphs("$plain If you think that this is a mistake, write to the site's moderators.");
    }
    if ($row->due > 0 && $status === 'review') {
        return paragraphs('Your comment is saved, and is waiting to be checked.');
    }
    $reply = $row->due > 0 ? sync($row->id) : call('GET', $row->id);
    if (is_wp_error($reply) && $reply->get_error_code() !== 404) {
        $later = paragraphs("$plain\n\nThe reason cannot be shown just now. Please try again later.");
        return $later . ($reason === null ? '' : appeal_form($reason));
    }
    if (!is_array($reply) || $reply['action'] !== $status) {
        return paragraphs("$plain If you think that this is a mistake, write to the site's moderators.");
    }
    return paragraphs($reply['statement']) . ($reply['how_to_appeal'] ? appeal_form($reason ?? '') : '');
}

/** WordPress's plain page, since a theme's scripts would pass the address on to others. */
function end_with(int $status, string $html, string $back): void
{
    $options = ['response' => $status, 'link_url' => $back, 'link_text' => 'Back to the blog'];
    wp_die("<h1>Your comment</h1>$html", 'Your comment', $options);
}

function show_page(): void
{
    if (!isset($_GET['modsift'])) {
        return;
    }
    nocache_headers();
    header('Referrer-Policy: no-referrer');
    header('X-Robots-Tag: noindex');
    $token = $_GET['modsift'];
    $row = is_string($token) && preg_match('/^[0-9a-f]{32}$/D', $token) ? row($token, 'token') : null;
    $comment = $row ? get_comment($row->id) : null;
    if (!$comment) {
        end_with(404, '<p>This link is incomplete, or the comment was deleted for good.</p>', home_url('/'));
    }
    $reason = is_string($_POST['reason'] ?? null) ? wp_unslash($_POST['reason']) : null;
    $failure = $reason === null ? '' : appeal($row, $comment, $reason);
    $html = '<blockquote style="overflow-wrap: anywhere">'
        . wpautop(esc_html(wp_strip_all_tags($comment->comment_content))) . '</blockquote>'
        . $failure . explanation($row, $comment, $reason)
        . '<p>Keep this page’s address to see what happens next. Anyone who has it can appeal.</p>';
    end_with($failure ? 503 : 200, $html, link_to($comment));
}

add_action('wp_loaded', __NAMESPACE__ . '\show_page');
add_action('set_comment_cookies', __NAMESPACE__ . '\remember', 10, 3);
add_action('comment_form_before', __NAMESPACE__ . '\list_own_comments');
add_action('comment_form_comments_closed', __NAMESPACE__ . '\list_own_comments');

add_filter('comment_post_redirect', function ($location, WP_Comment $comment) {
    $row = $comment->comment_approved === '1' ? null : row($comment->comment_ID);
    return $row ? page_of($row) : $location;
}, PHP_INT_MAX, 2);

// A client that posts by REST gets no redirect.
add_filter('rest_request_after_callbacks', function ($response, $handler, $request) {
    $is_new = $request->get_route() === '/wp/v2/comments' && $request->get_method() === 'POST';
    $row = $is_new && $response instanceof \WP_REST_Response ? row($response->data['id'] ?? 0) : null;
    if ($row) {
        $response->data['modsift_page'] = page_of($row);
    }
    return $response;
}, 10, 3);

// For an author who has lost the link and writes to the moderators.
add_filter('comment_row_actions', function (array $actions, WP_Comment $comment): array {
    $row = $comment->comment_approved === '1' ? null : row($comment->comment_ID);
    if ($row) {
        $actions['modsift'] = '<a href="' . esc_url(page_of($row)) . '">Author’s page</a>';
    }
    return $actions;
}, 10, 2);
