"""A static model that imitates a transformer's sentence vectors."""
