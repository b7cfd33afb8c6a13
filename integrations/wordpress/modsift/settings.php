<?php
// Settings → modsift, and the notices for admins.

namespace Modsift;

defined('ABSPATH') || exit;

const MIN_SECRET_BYTES = 24;
const FIELDS = ['address' => 'Address', 'key' => 'Site key', 'secret' => 'Webhook secret'];

function setting(string $name): string
{
    return get_option('modsift')[$name] ?? '';
}

function signing_key(string $secret): string
{
    return (string) base64_decode(preg_replace('/^whsec_/', '', $secret), true);
}

function settings_url(): string
{
    return admin_url('options-general.php?page=modsift');
}

function mistake_in(array $new): string
{
    if (!preg_match('#^https?://[^\s/?\#]+(/[^\s?\#]*)?$#iD', $new['address'])) {
        return 'The address must be like http://127.0.0.1:8000, with no ? or #.';
    }
    if (!preg_match('/^msq_[\w-]+$/D', $new['key'])) {
        return 'The site key is one word that starts with msq_.';
    }
    if (strlen(signing_key($new['secret'])) < MIN_SECRET_BYTES) {
        return 'The webhook secret is incomplete. Copy all of it, from whsec_ on.';
    }
    return '';
}

/** A key or secret that is left empty stays as it is, since the page never shows them. */
function sanitize($posted)
{
    $new = ['hold_newcomers' => empty($posted['hold_newcomers']) ? '' : '1'];
    foreach (array_keys(FIELDS) as $name) {
        $new[$name] = (is_string($posted[$name] ?? null) ? trim($posted[$name]) : '') ?: setting($name);
    }
    $new['address'] = rtrim($new['address'], '/');
    $mistake = mistake_in($new);
    if ($mistake) {
        add_settings_error('modsift', 'modsift', "Nothing was saved. $mistake");
        return get_option('modsift');
    }
    return $new;
}

function notice(string $kind, string $html): void
{
    echo "<div class=\"notice notice-$kind\"><p>$html</p></div>";
}

function show_connection(): void
{
    $reply = call('GET', '');
    if (is_wp_error($reply)) {
        $problem = esc_html($reply->get_error_message());
        notice('error', "$problem Until that is mended, new comments are held.");
    } else {
        notice('success', 'modsift answered, and the site key works. The first decision tests the secret.');
    }
}

function show_settings(): void
{
    echo '<div class="wrap"><h1>modsift</h1>';
    if (setting('address')) {
        show_connection();
    }
    // This form of the address works with any permalink settings.
    $webhook = esc_html(home_url('/?rest_route=/modsift/v1/webhook'));
    echo "<p>Start modsift with this blog’s webhook URL, and copy here the three values that it prints:</p>
        <p><code style=\"overflow-wrap: anywhere\">modsift start ../blog --webhook '$webhook'</code></p>
        <form method=\"post\" action=\"options.php\">";
    settings_fields('modsift');
    echo '<table class="form-table" role="presentation">';
    foreach (FIELDS as $name => $label) {
        $shown = $name === 'address' ? 'value="' . esc_attr(setting($name)) . '"' : '';
        $needed = setting($name) && !$shown ? 'placeholder="Saved. Leave empty to keep it."' : 'required';
        echo "<tr><th><label for=\"modsift-$name\">$label</label></th><td><input id=\"modsift-$name\"
            name=\"modsift[$name]\" type=\"text\" class=\"regular-text\" autocomplete=\"off\"
            spellcheck=\"false\" $shown $needed></td></tr>";
    }
    $checked = checked(setting('hold_newcomers'), '1', false);
    echo "<tr><th>Newcomers</th><td><label>
        <input type=\"checkbox\" name=\"modsift[hold_newcomers]\" value=\"1\" $checked>
        Keep WordPress’s “Comment author must have a previously approved comment”</label>
        <p class=\"description\">Without this, modsift’s verdict takes the place of that setting for
        comments with no link. With it, all first comments that modsift allows wait under Comments → Pending.
        </p></td></tr></table>";
    submit_button();
    echo '</form></div>';
}

function show_backlog(): void
{
    global $wpdb;
    $table = table();
    $late = $wpdb->get_row($wpdb->prepare(
        "SELECT COUNT(*) AS count, MAX(problem) AS problem FROM $table
        WHERE due > 0 AND (problem IS NOT NULL OR due < %d)",
        time() - 10 * MINUTE_IN_SECONDS
    ));
    if ($late->count) {
        $why = esc_html($late->problem ?? 'WP-Cron does not seem to run.');
        notice('warning', "Comments and decisions that wait for modsift: $late->count. $why "
            . 'They are sent again every minute, and new comments are held meanwhile.');
    }
    $refused = $wpdb->get_row(
        "SELECT COUNT(*) AS count, MAX(problem) AS problem FROM $table JOIN $wpdb->comments ON comment_ID = id
        WHERE comment_approved = '0' AND due = 0 AND problem IS NOT NULL"
    );
    if ($refused->count) {
        notice('warning', "Pending comments that modsift could not judge: $refused->count. "
            . esc_html($refused->problem) . ' Decide them under Comments.');
    }
}

function show_notices(): void
{
    $link = '<a href="' . esc_url(settings_url()) . '">Settings → modsift</a>';
    $screen = get_current_screen()->id;
    if (!setting('address')) {
        if (current_user_can('manage_options') && $screen !== 'settings_page_modsift') {
            notice('info', "modsift checks no comments until you connect it under $link.");
        }
    } elseif (current_user_can('moderate_comments')) {
        show_backlog();
        if ($screen === 'options-discussion' && !setting('hold_newcomers')) {
            notice('info', "Unless a comment has a link, modsift replaces “must have a previously approved comment”. See $link.");
        }
    }
}

add_action('admin_notices', __NAMESPACE__ . '\show_notices');
add_action('admin_init', fn () => register_setting('modsift', 'modsift', [
    'sanitize_callback' => __NAMESPACE__ . '\sanitize',
]));
add_action('admin_menu', function (): void {
    add_options_page('modsift', 'modsift', 'manage_options', 'modsift', __NAMESPACE__ . '\show_settings');
});
