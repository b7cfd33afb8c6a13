<?php
// Comments keep the status that they have.

defined('WP_UNINSTALL_PLUGIN') || exit;

function modsift_uninstall(): void
{
    global $wpdb;
    $wpdb->query("DROP TABLE IF EXISTS {$wpdb->prefix}modsift");
    delete_option('modsift');
    delete_option('modsift_format');
    delete_transient('modsift_to_check');
    wp_clear_scheduled_hook('modsift_retry');
}

if (is_multisite()) {
    foreach (get_sites(['fields' => 'ids', 'number' => 0]) as $site) {
        switch_to_blog($site);
        modsift_uninstall();
        restore_current_blog();
    }
} else {
    modsift_uninstall();
}
