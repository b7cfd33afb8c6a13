<?php
/**
 * Plugin Name: modsift
 * Description: Publishes, holds or removes each comment as your own modsift server says.
 * Version: 1.0.0
 * Requires at least: 6.1
 * Requires PHP: 7.4
 * License: MIT
 * Update URI: false
 */

namespace Modsift;

defined('ABSPATH') || exit;

require __DIR__ . '/store.php';
require __DIR__ . '/sync.php';
require __DIR__ . '/settings.php';

if (setting('address')) {
    require __DIR__ . '/comments.php';
    require __DIR__ . '/decisions.php';
    require __DIR__ . '/webhook.php';
    require __DIR__ . '/author.php';
    require __DIR__ . '/checking.php';
}

register_deactivation_hook(__FILE__, fn () => wp_clear_scheduled_hook('modsift_retry'));
