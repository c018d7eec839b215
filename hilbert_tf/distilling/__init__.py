"""Hugging Face encoders, and a static model that imitates one's sentence vectors."""
