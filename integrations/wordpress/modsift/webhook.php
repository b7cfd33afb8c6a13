<?php
/**
 * modsift's messages about decisions.
 *
 * A message only says which comment to ask about. The answer is the action that now stands, so a repeat, a
 * late message and the echo of the blog's own decision all change nothing.
 */

namespace Modsift;

use WP_REST_Request;
use WP_REST_Response;

defined('ABSPATH') || exit;

const TOLERANCE_SECONDS = 300;

/** The scheme is that of Standard Webhooks. */
function is_signed(WP_REST_Request $request): bool
{
    $signed = "{$request->get_header('webhook-id')}.{$request->get_header('webhook-timestamp')}.";
    $hmac = hash_hmac('sha256', $signed . $request->get_body(), signing_key(setting('secret')), true);
    foreach (explode(' ', $request->get_header('webhook-signature') ?? '') as $signature) {
        if (hash_equals('v1,' . base64_encode($hmac), $signature)) {
            return true;
        }
    }
    return false;
}

/** modsift shows the problem to its moderators, and tries again unless the status is 2xx. */
function answer(int $status, string $problem = ''): WP_REST_Response
{
    $line = trim(preg_replace('/[^ -~]+/', ' ', $problem));
    return new WP_REST_Response(['problem' => $line], $status, $line ? ['Modsift-Problem' => $line] : []);
}

function follow(string $id, bool $removes): WP_REST_Response
{
    $comment = preg_match('/^[1-9]\d{0,17}$/D', $id) ? get_comment($id) : null;
    if (!$comment) {
        return answer(200, $removes ? '' : 'WordPress has no such comment: it was deleted for good.');
    }
    if (!row($id)) {
        return answer(200, "The plugin has no record of comment $id. Decide it in WordPress.");
    }
    $reply = sync($id);
    if (is_wp_error($reply)) {
        $problem = "WordPress could not ask about comment $id. {$reply->get_error_message()}";
        return answer(is_final($reply) ? 200 : 503, $problem);
    }
    if (!$removes && (row($id)->hold ?? '') === REMOVED_BY_BLOG) {
        return answer(200, "Comment $id stays in WordPress's spam or trash, where other software put it.");
    }
    return answer(200);
}

function receive(WP_REST_Request $request): WP_REST_Response
{
    if (!is_signed($request)) {
        return answer(401, "The webhook secret in WordPress's settings is not this server's.");
    }
    if (abs(time() - (int) $request->get_header('webhook-timestamp')) > TOLERANCE_SECONDS) {
        return answer(401, 'The clocks of WordPress and modsift are over five minutes apart.');
    }
    $message = json_decode($request->get_body(), true);
    // Alerts come to the same address, and a comment may have been scored with no id.
    if (strpos($message['type'] ?? '', 'decision.') !== 0 || !isset($message['data']['id'])) {
        return answer(200);
    }
    return follow($message['data']['id'], $message['data']['action'] === 'remove');
}

add_action('rest_api_init', fn () => register_rest_route('modsift/v1', '/webhook', [
    'methods' => 'POST',
    'callback' => __NAMESPACE__ . '\receive',
    'permission_callback' => '__return_true',
]));
