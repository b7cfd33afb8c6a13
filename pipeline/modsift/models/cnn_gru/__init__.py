"""The convolutional and recurrent network of Zhang, Robinson and Tepper (2018)."""
