"""Mild, model-written comments in languages that the built-in model reads, and in some that it does not."""

READ = {
    "en": "Thank you for the guide, it helped me a lot with my garden.",
    "es": "Gracias por la guía, me ha ayudado mucho con mi jardín.",
    "it": "Grazie per la guida, mi ha aiutato molto con il mio giardino.",
    "nl": "Bedankt voor de uitleg, ik heb er heel veel aan gehad in mijn tuin.",
    "id": "Terima kasih untuk panduannya, ini sangat membantu saya di kebun.",
    "et": "Aitäh juhendi eest, see aitas mind aias väga palju.",
    "vi": "Cảm ơn bạn đã hướng dẫn, nó giúp tôi rất nhiều trong khu vườn.",
    "ru": "Спасибо за руководство, оно мне очень помогло в саду.",
    "uk": "Дякую за посібник, він мені дуже допоміг у саду.",
    "el": "Ευχαριστώ για τον οδηγό, με βοήθησε πολύ στον κήπο.",
    "fa": "ممنون از راهنما، خیلی به من در باغ کمک کرد.",
    "hi": "इस जानकारी के लिए धन्यवाद, इससे मुझे बहुत मदद मिली।",
    "th": "ขอบคุณสำหรับคำแนะนำ มันช่วยฉันได้มาก",
    "ja": "ガイドをありがとう、とても助かりました。",
    "hi-Latn": "yaar ye guide bahut acchi hai, mujhe kaafi madad mili",
}
UNREAD = {
    "sw": "Asante sana kwa mwongozo huu, umenisaidia sana katika bustani yangu.",
    "tl": "Salamat sa gabay, malaki ang naitulong nito sa aking mga halaman.",
    "so": "Aad ayaad ugu mahadsan tahay, waxaan ka bartay wax badan oo cusub.",
    "cy": "Diolch yn fawr am y canllaw, mae wedi helpu llawer gyda fy ngardd.",
    "kk": "Нұсқаулық үшін рахмет, ол маған бақшада өте көп көмектесті.",
    "bn": "নির্দেশিকার জন্য ধন্যবাদ, এটি আমাকে অনেক সাহায্য করেছে।",
    "ta": "வழிகாட்டிக்கு நன்றி, இது எனக்கு மிகவும் உதவியது.",
    "am": "ስለ መመሪያው አመሰግናለሁ፣ በጣም ረድቶኛል።",
}
